#include "cli/output/machine_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

view_column text_column(const char* attribute, std::size_t width = 0) {
  return formatted_column({attribute, width}, "%s", attribute);
}

view_column number_column(const char* heading, std::size_t width, const char* conversion,
                          std::string_view expression) {
  return formatted_column({heading, width, align::right}, conversion, expression);
}

/// For what a slot may well lack.
view_column or_dash(view_column plain) {
  plain.cell = [cell = std::move(plain.cell)](const classad::ad& shown) {
    std::string text = cell(shown);
    return text == "??" ? "-" : text;
  };
  return plain;
}

view_column load_column() {
  return number_column("LoadAv", 6, "%.3f", "CondorLoadAvg ?: (LoadAvg ?: 0)");
}

view_column elapsed_column(const char* heading, const char* attribute, std::int64_t now) {
  return number_column(heading, 12, "%T", fmt::format("max({{0, {} - {}}})", now, attribute));
}

/// `prefix` is "Total" in a server's ad.
view job_count_view(std::string_view prefix) {
  return {text_column("Name"), text_column("Machine"),
          number_column("RunningJobs", 11, "%d", fmt::format("{}RunningJobs", prefix)),
          number_column("IdleJobs", 10, "%d", fmt::format("{}IdleJobs", prefix)),
          number_column("HeldJobs", 10, "%d", fmt::format("{}HeldJobs", prefix))};
}

struct summed_column {
  std::string heading;
  std::size_t width;
  /// What each ad adds.
  std::string amount;
};

/// A row of sums for each value of the expression `group`, if there is one, and then their total.
std::string summarize(std::span<const classad::ad> ads, std::string_view group,
                      const std::vector<summed_column>& summed) {
  std::vector<column> columns{{"", 0, align::right}};
  std::vector<classad::expr> amounts;
  for (const summed_column& each : summed) {
    columns.push_back({each.heading, each.width, align::right});
    amounts.push_back(classad::parse_expr(each.amount));
  }
  const auto key = group.empty() ? classad::expr() : classad::parse_expr(group);
  std::vector<std::int64_t> total(summed.size());
  std::map<std::string, std::vector<std::int64_t>> groups;
  for (const auto& each : ads) {
    auto& sums =
        groups.try_emplace(evaluate(key, each).as_string().value_or("??"), summed.size()).first->second;
    for (std::size_t i = 0; i < amounts.size(); ++i) {
      const auto amount = evaluate(amounts[i], each).as_integer().value_or(0);
      sums[i] += amount;
      total[i] += amount;
    }
  }
  table rows(columns);
  const auto add_row = [&](const std::string& title, const std::vector<std::int64_t>& sums) {
    std::vector cells{title};
    for (const auto sum : sums) cells.push_back(std::to_string(sum));
    rows.add(std::move(cells));
  };
  if (!group.empty()) {
    rows.add(std::vector<std::string>(columns.size()));
    for (const auto& [title, sums] : groups) add_row(title, sums);
  }
  rows.add(std::vector<std::string>(columns.size()));
  add_row("Total", total);
  std::string text;
  rows.flush(text);
  return text;
}

/// Removes the digits that `text` starts with and returns them, less leading zeros.
std::string_view take_digits(std::string_view& text) {
  const auto end = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto start = std::min(text.find_first_not_of('0'), end);
  const auto digits = text.substr(start, end - start);
  text.remove_prefix(end);
  return digits;
}

}  // namespace

view slot_view(std::int64_t now) {
  return {text_column("Name", 18),
          text_column("OpSys", 10),
          text_column("Arch", 6),
          text_column("State", 9),
          text_column("Activity", 8),
          load_column(),
          number_column("Mem", 6, "%d", "Memory"),
          elapsed_column("ActvtyTime", "EnteredCurrentActivity", now)};
}

view claimed_view() {
  return {text_column("Name", 18), text_column("OpSys", 10),      text_column("Arch", 6),
          load_column(),           text_column("RemoteUser", 20), text_column("ClientMachine")};
}

view compact_view() {
  return {text_column("Machine"),
          formatted_column({"Platform"}, "%s",
                           R"(strcat(Arch == "X86_64" ? "x64" : Arch, "/", OpSysAndVer ?: OpSys))"),
          number_column("Slots", 5, "%d", "NumDynamicSlots ?: 0"),
          number_column("Cpus", 4, "%d", "TotalSlotCpus ?: Cpus"),
          number_column("Gpus", 4, "%d", "TotalSlotGpus ?: 0"),
          number_column("TotalGb", 8, "%.2f", "(TotalSlotMemory ?: Memory) / 1024.0"),
          number_column("FreCpu", 6, "%d", "Cpus"),
          number_column("FreeGb", 8, "%.2f", "Memory / 1024.0"),
          number_column("CpuLoad", 7, "%.2f", "real(TotalLoadAvg) / TotalCpus"),
          formatted_column({"ST"}, "%s", "strcat(substr(State, 0, 1), toLower(substr(Activity, 0, 1)))")};
}

view gpu_view(bool compact) {
  // GPUs_X is absent where a slot's devices differ in X.
  view shown{text_column(compact ? "Machine" : "Name", 18),
             number_column("GPUs", 4, "%d", "TotalSlotGPUs"),
             number_column("Free", 4, "%d", "DynamicSlot =?= true ? 0 : GPUs"),
             or_dash(number_column("Capability", 10, "%.1f", "GPUs_Capability")),
             or_dash(number_column("MemoryMb", 8, "%d", "GPUs_GlobalMemoryMb")),
             or_dash(formatted_column({"DeviceName"}, "%s", "GPUs_DeviceName")),
             or_dash(formatted_column({"Offline"}, "%s", R"(DynamicSlot =?= true ? "" : OfflineGPUs)"))};
  if (compact) return shown;
  shown.push_back(or_dash(formatted_column({"User"}, "%s", "RemoteUser")));
  shown.push_back(or_dash(formatted_column({"Assigned"}, "%s", "AssignedGPUs")));
  return shown;
}

view resource_view() {
  return {text_column("Name", 18),
          text_column("OpSys", 10),
          text_column("Arch", 6),
          load_column(),
          number_column("Cpus", 4, "%d", "Cpus"),
          number_column("Memory", 8, "%d", "Memory"),
          number_column("Disk", 10, "%d", "Disk")};
}

view state_view(std::int64_t now) {
  return {text_column("Name", 18),
          number_column("Cpu", 3, "%d", "Cpus"),
          number_column("Mem", 6, "%d", "Memory"),
          load_column(),
          text_column("State", 9),
          elapsed_column("StateTime", "EnteredCurrentState", now),
          formatted_column({"Activ", 8}, "%s", "Activity"),
          elapsed_column("ActvtyTime", "EnteredCurrentActivity", now)};
}

view node_view(std::int64_t now) {
  return {text_column("Name", 18), formatted_column({"Version"}, "%s", "TroupeVersion"),
          number_column("Cpus", 4, "%d", "DetectedCpus"),
          number_column("Memory", 10, "%.1f GB", "DetectedMemory / 1024.0"),
          elapsed_column("Uptime", "DaemonStartTime", now)};
}

view any_view() {
  return {text_column("MyType", 18), formatted_column({"TargetType", 18}, "%s", R"(TargetType ?: "None")"),
          text_column("Name")};
}

view server_view() {
  return job_count_view("Total");
}

view submitter_view() {
  return job_count_view("");
}

std::string slot_summary(std::span<const classad::ad> slots) {
  const auto in_state = [](const char* state) { return fmt::format(R"(State == "{}")", state); };
  return summarize(slots, R"(strcat(Arch, "/", OpSys))",
                   {{"Total", 6, "1"},
                    {"Owner", 5, in_state("Owner")},
                    {"Claimed", 7, in_state("Claimed")},
                    {"Unclaimed", 9, in_state("Unclaimed")},
                    {"Matched", 7, in_state("Matched")},
                    {"Preempting", 10, in_state("Preempting")},
                    {"Drain", 6, in_state("Drained")},
                    {"Backfill", 8, in_state("Backfill") + R"( && Activity != "Idle")"},
                    {"BkIdle", 6, in_state("Backfill") + R"( && Activity == "Idle")"}});
}

std::string server_summary(std::span<const classad::ad> servers) {
  return summarize(servers, "",
                   {{"TotalRunningJobs", 18, "TotalRunningJobs"},
                    {"TotalIdleJobs", 18, "TotalIdleJobs"},
                    {"TotalHeldJobs", 18, "TotalHeldJobs"}});
}

std::string submitter_summary(std::span<const classad::ad> submitters) {
  return summarize(
      submitters, "Name",
      {{"RunningJobs", 11, "RunningJobs"}, {"IdleJobs", 10, "IdleJobs"}, {"HeldJobs", 10, "HeldJobs"}});
}

std::vector<classad::expr> slot_summary_reads() {
  return reading({"Arch", "OpSys", "State", "Activity"});
}

bool naturally_less(std::string_view a, std::string_view b) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const auto left = take_digits(a);
      const auto right = take_digits(b);
      if (left != right) return std::pair(left.size(), left) < std::pair(right.size(), right);
    } else if (to_lower(a.front()) != to_lower(b.front())) {
      return to_lower(a.front()) < to_lower(b.front());
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.size() < b.size();
}

}  // namespace troupe::cli
