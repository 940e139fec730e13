#include "cli/output/job_views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/times.hpp"
#include "runtime/submit/universe.hpp"

namespace troupe::cli {

namespace {

/// In the queue, ids line up at their dots.
view_column id_column(bool aligned = true) {
  return {{" ID", aligned ? 8U : 12U}, reading({"ClusterId", "ProcId"}), [aligned](const classad::ad& job) {
            static const classad::name cluster{"ClusterId"}, proc{"ProcId"};
            return fmt::format("{:>{}}.{}", job.integer(cluster).value_or(0), aligned ? 4 : 1,
                               job.integer(proc).value_or(0));
          }};
}

view_column owner_column() {
  return formatted_column({"OWNER", 14}, "%s", "Owner");
}

view_column date_column(const char* heading, const char* attribute) {
  return formatted_column({heading, 11}, "%Y", fmt::format("{} ?: 0", attribute));
}

view_column status_column() {
  return {{"ST"}, reading({"JobStatus"}), [](const classad::ad& job) {
            return std::string(1, std::string_view("?IRXCH")[static_cast<std::size_t>(status_of(job))]);
          }};
}

view_column time_column(run_time shown, std::int64_t now) {
  if (shown == run_time::cpu)
    return formatted_column({"CPU_TIME", 12, align::right}, "%T", "RemoteUserCpu ?: 0");
  const auto this_run = fmt::format("max({{0, {} - (JobCurrentStartDate ?: EnteredCurrentStatus)}})", now);
  const auto seconds =
      shown == run_time::all_runs
          ? fmt::format("(RemoteWallClockTime ?: 0) + (JobStatus == 2 ? {} : 0)", this_run)
          : fmt::format("JobStatus == 2 ? {} : (LastRemoteWallClockTime ?: (RemoteWallClockTime ?: 0))",
                        this_run);
  return formatted_column({"RUN_TIME", 12, align::right}, "%T", seconds);
}

std::string describe_command(const classad::ad& job) {
  static const classad::name description{"JobDescription"}, command{"Cmd"}, arguments{"Arguments"},
      args{"Args"};
  if (const auto text = job.string(description); text && !text->empty()) return fmt::format("({})", *text);
  std::string line = job.string(command).value_or("??");
  line.erase(0, line.rfind('/') + 1);
  std::string words = job.string(arguments).value_or("");
  if (words.empty()) words = job.string(args).value_or("");
  return words.empty() ? line : line + ' ' + words;
}

view_column command_column() {
  return {{"CMD"}, reading({"Cmd", "Arguments", "Args", "JobDescription"}), describe_command};
}

view_column universe_column() {
  return {{"UNIVERSE", 9}, reading({"JobUniverse"}), [](const classad::ad& job) -> std::string {
            static const classad::name universe{"JobUniverse"};
            const auto known = submit::universe_numbered(job.integer(universe).value_or(0));
            return known ? std::string(name_of(*known)) : "??";
          }};
}

view_column hold_code_column() {
  return {{"CODE/SUB"}, reading({"HoldReasonCode", "HoldReasonSubCode"}), [](const classad::ad& job) {
            static const classad::name code{"HoldReasonCode"}, subcode{"HoldReasonSubCode"};
            return fmt::format("{:4}/{}", job.integer(code).value_or(0), job.integer(subcode).value_or(0));
          }};
}

}  // namespace

job_status status_of(const classad::ad& job) {
  static const classad::name status{"JobStatus"};
  const auto number = job.integer(status).value_or(0);
  const bool known = number > 0 && number <= static_cast<std::int64_t>(job_status::held);
  return known ? static_cast<job_status>(number) : job_status::unknown;
}

void count_job(job_counts& counts, const classad::ad& job) {
  const job_status status = status_of(job);
  counts.idle += status == job_status::idle ? 1 : 0;
  counts.running += status == job_status::running ? 1 : 0;
  counts.removed += status == job_status::removed ? 1 : 0;
  counts.completed += status == job_status::completed ? 1 : 0;
  counts.held += status == job_status::held ? 1 : 0;
}

std::string totals_line(std::string_view whom, const job_counts& counts) {
  // Troupe never suspends a job.
  return fmt::format(
      "Total for {}: {} jobs; {} completed, {} removed, {} idle, {} running, {} held, 0 suspended\n", whom,
      counts.total(), counts.completed, counts.removed, counts.idle, counts.running, counts.held);
}

view queue_view(run_time shown, std::int64_t now) {
  return {id_column(),
          owner_column(),
          date_column("  SUBMITTED", "QDate"),
          time_column(shown, now),
          status_column(),
          formatted_column({"PRI"}, "%d", "JobPrio ?: 0"),
          formatted_column({"SIZE", 4, align::right}, "%.1f", "MemoryUsage ?: ((ImageSize ?: 0) / 1024.0)"),
          command_column()};
}

view running_view(run_time shown, std::int64_t now) {
  return {id_column(), owner_column(), date_column("  SUBMITTED", "QDate"), time_column(shown, now),
          formatted_column({"HOST(S)"}, "%s", "RemoteHost")};
}

view idle_view() {
  return {id_column(),
          owner_column(),
          universe_column(),
          formatted_column({"CPUS", 4, align::right}, "%d", "RequestCpus"),
          formatted_column({"MEMORY", 6, align::right}, "%d", "RequestMemory"),
          formatted_column({"STARTS", 6, align::right}, "%d", "NumJobStarts ?: 0"),
          formatted_column({"LAST_HOST"}, "%s", R"(LastRemoteHost ?: " ")")};
}

view held_view() {
  return {id_column(), owner_column(), date_column("HELD_SINCE", "EnteredCurrentStatus"), hold_code_column(),
          formatted_column({"HOLD_REASON"}, "%s", "HoldReason")};
}

view history_view() {
  return {id_column(false),
          owner_column(),
          date_column("  SUBMITTED", "QDate"),
          formatted_column({"  RUN_TIME", 12}, "%T", "RemoteWallClockTime ?: (RemoteUserCpu ?: 0)"),
          status_column(),
          date_column("  COMPLETED", "CompletionDate"),
          command_column()};
}

}  // namespace troupe::cli
