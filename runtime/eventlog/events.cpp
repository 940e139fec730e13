#include "runtime/eventlog/events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/system/text.hpp"

namespace troupe::eventlog {

namespace {

/// HTCondor's readers take a line of at most 8 KiB.
constexpr std::size_t max_text_bytes = 8000;

template <class... Values>
void put(std::string& log, fmt::format_string<Values...> format, Values&&... values) {
  fmt::memory_buffer line;
  fmt::format_to(fmt::appender(line), format, std::forward<Values>(values)...);
  log.append(line.data(), line.size());
}

/// Users' text stays on one indented line, so it cannot begin an event. Some readers trim a line before they
/// look for the closing dots, and Galaxy searches whole lines for "005 (12.", so both get a space.
std::string harmless(std::string_view text) {
  std::size_t size = std::min(text.size(), max_text_bytes);
  while (size < text.size() && size > 0 && (text[size] & 0xC0) == 0x80) --size;  // Within a UTF-8 character.
  std::string line = one_line(text.substr(0, size));
  if (trim(line).starts_with("...")) line.insert(line.find('.') + 1, " ");
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (auto at = line.find(" (", 3); at != std::string::npos; at = line.find(" (", at + 2)) {
    const auto code = std::string_view(line).substr(at - 3, 3);
    if (code[0] == '0' && std::ranges::all_of(code, is_digit) && is_digit(line[at + 2]))
      line.insert(at + 2, " ");
  }
  return line;
}

void put_line(std::string& log, std::string_view indent, std::string_view text) {
  if (!text.empty()) log.append(indent).append(harmless(text)).append("\n");
}

void put_cpu(std::string& log, cpu_time cpu, std::string_view scope) {
  const auto put_time = [&](std::string_view label, std::int64_t seconds) {
    put(log, "{} {} {:02}:{:02}:{:02}", label, seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60,
        seconds % 60);
  };
  put_time("\t\tUsr", cpu.user_seconds);
  put_time(", Sys", cpu.system_seconds);
  // "Local" is the time of HTCondor's shadow process, which Troupe does not have.
  put(log, "  -  {0} Remote Usage\n\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  {0} Local Usage\n", scope);
}

void put_bytes(std::string& log, std::int64_t sent, std::int64_t received, std::string_view scope) {
  put(log, "\t{1}  -  {0} Bytes Sent By Job\n\t{2}  -  {0} Bytes Received By Job\n", scope, sent, received);
}

void put_exit(std::string& log, exit_status status, std::string_view core_file) {
  if (!status.by_signal) return put(log, "\t(1) Normal termination (return value {})\n", status.number);
  put(log, "\t(0) Abnormal termination (signal {})\n", status.number);
  if (core_file.empty()) log += "\t(0) No core file\n";
  put_line(log, "\t(1) Corefile in: ", core_file);
}

/// One column of the resource table. Where it holds a fraction, whole numbers line up with the point.
struct column {
  std::vector<std::string> cells;
  std::size_t width;

  column(const std::vector<resource>& rows, std::optional<double> resource::*field, std::size_t least_width)
      : width(least_width) {
    const auto has_fraction = [&](const resource& row) {
      return row.*field && *(row.*field) != std::trunc(*(row.*field));
    };
    const char* padding = std::ranges::any_of(rows, has_fraction) ? "   " : "";
    cells.reserve(rows.size());
    for (const resource& row : rows) {
      std::string& cell = cells.emplace_back();
      if (has_fraction(row)) {
        cell = fmt::format("{:.2f}", *(row.*field));
      } else if (row.*field) {
        cell = fmt::to_string(std::llround(*(row.*field))) + padding;
      }
      width = std::max(width, cell.size());
    }
  }
};

std::string_view unit_of(std::string_view name) {
  if (name == "Disk") return " (KB)";
  if (name == "Memory" || name == "GpusMemory") return " (MB)";
  if (name == "TimeExecute" || name == "TimeSlotBusy") return " (s)";
  return name == "Gpus" ? " (Average)" : "";
}

void put_resources(std::string& log, const std::vector<resource>& rows) {
  if (rows.empty()) return;
  const column used(rows, &resource::used, 8);
  const column requested(rows, &resource::requested, 8);
  const column allocated(rows, &resource::allocated, 9);
  std::size_t name_width = 20;
  for (const resource& row : rows) name_width = std::max(name_width, row.name.size() + 8);
  const auto put_cells = [&](std::string_view first, std::string_view second, std::string_view third) {
    put(log, " : {:>{}} {:>{}} {:>{}} \n", first, used.width, second, requested.width, third,
        allocated.width);
  };
  log += "\tPartitionable Resources";
  const bool any_allocated =
      std::ranges::any_of(rows, [](const resource& row) { return row.allocated.has_value(); });
  put_cells("Usage", "Request", any_allocated ? "Allocated" : "");
  for (std::size_t i = 0; i < rows.size(); ++i) {
    put(log, "\t   {:<{}}", harmless(rows[i].name).append(unit_of(rows[i].name)), name_width);
    put_cells(used.cells[i], requested.cells[i], allocated.cells[i]);
  }
}

std::tm broken_down(std::time_t when, bool utc) {
  std::tm time{};
  (utc ? ::gmtime_r : ::localtime_r)(&when, &time);
  return time;
}

/// What follows an event's time.
struct body_writer {
  std::string& log;
  std::time_t when;

  void operator()(const submitted& event) const {
    put(log, "Job submitted from host: {}\n", harmless(event.host));
    put_line(log, "    ", event.log_notes);
    put_line(log, "    ", event.user_notes);
    put_line(log, "    WARNING: Committed job submission into the queue with the following warning: ",
             event.warning);
  }

  void operator()(const executing& event) const {
    put(log, "Job executing on host: {}\n", harmless(event.host));
    if (event.slot_name.empty()) return;
    put_line(log, "\tSlotName: ", event.slot_name);
    if (!event.scratch_folder.empty()) {
      log += "\tCondorScratchDir = \"";
      for (const char c : harmless(event.scratch_folder)) log.append(c == '"' ? "\\" : "").push_back(c);
      log += "\"\n";
    }
    put(log, "\tCpus = {}\n\tDisk = {}\n\tMemory = {}\n", event.cpus, event.disk_kib, event.memory_mib);
  }

  void operator()(const evicted& event) const {
    log += "Job was evicted.";
    if (event.reason_code != 0) put(log, " Code {} Subcode {}", event.reason_code, event.reason_subcode);
    log += event.requeued_after ? "\n\t(0) Job terminated and was requeued\n" : "\n\t(0) CPU times\n";
    put_cpu(log, event.run.cpu, "Run");
    put_bytes(log, event.run.bytes_sent, event.run.bytes_received, "Run");
    if (event.requeued_after) put_exit(log, *event.requeued_after, "");
    put_line(log, event.requeued_after ? "\t" : "\tReason: ", event.reason);
    put_resources(log, event.resources);
  }

  void operator()(const terminated& event) const {
    log += "Job terminated.\n";
    put_exit(log, event.status, event.core_file);
    put_cpu(log, event.run.cpu, "Run");
    put_cpu(log, event.total.cpu, "Total");
    put_bytes(log, event.run.bytes_sent, event.run.bytes_received, "Run");
    put_bytes(log, event.total.bytes_sent, event.total.bytes_received, "Total");
    put_resources(log, event.resources);
    put(log, "\n\tJob terminated of its own accord at {} with {} {}.\n", iso_time(when, true),
        event.status.by_signal ? "signal" : "exit-code", event.status.number);
  }

  void operator()(const image_size& event) const {
    put(log,
        "Image size of job updated: {}\n\t{}  -  MemoryUsage of job (MB)\n\t{}  -  ResidentSetSize of job "
        "(KB)\n",
        event.image_kib, event.memory_mib, event.resident_kib);
  }

  void operator()(const shadow_exception& event) const {
    put(log, "Shadow exception!\n\t{}\n", harmless(event.message));
    put_bytes(log, event.bytes_sent, event.bytes_received, "Run");
  }

  void operator()(const aborted& event) const {
    log += "Job was aborted.\n";
    put_line(log, "\t", event.reason);
  }

  void operator()(const held& event) const {
    put(log, "Job was held.\n\t{}\n\tCode {} Subcode {}\n",
        event.reason.empty() ? "Reason unspecified" : harmless(event.reason), event.reason_code,
        event.reason_subcode);
  }

  void operator()(const released& event) const {
    log += "Job was released.\n";
    put_line(log, "\t", event.reason);
  }
};

}  // namespace

std::string iso_time(std::time_t when, bool utc) {
  const std::tm time = broken_down(when, utc);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}", time.tm_year + 1900, time.tm_mon + 1,
                     time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec, utc ? "Z" : "");
}

void append_header(std::string& log, int code, job_id job, std::time_t when, time_style style) {
  const std::tm time = broken_down(when, style.utc);
  put(log, "{:03} ({:03}.{:03}.000) ", code, job.cluster, job.proc);
  if (style.iso_date) put(log, "{:04}-", time.tm_year + 1900);
  put(log, "{:02}{}{:02} {:02}:{:02}:{:02}{} ", time.tm_mon + 1, style.iso_date ? '-' : '/', time.tm_mday,
      time.tm_hour, time.tm_min, time.tm_sec, style.utc ? "Z" : "");
}

void append_event(std::string& log, job_id job, std::time_t when, const event& what) {
  append_header(log, std::visit([](const auto& kind) { return kind.code; }, what), job, when);
  std::visit(body_writer{log, when}, what);
  log += "...\n";
}

}  // namespace troupe::eventlog
