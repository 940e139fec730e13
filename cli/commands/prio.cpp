#include <fmt/format.h>

#include "cli/client/job_selection.hpp"
#include "cli/client/pool_action.hpp"
#include "cli/command.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

/// The number in `+5` or `-5`.
std::optional<std::int64_t> priority_step(std::string_view word) {
  if (word.starts_with('+')) return to_integer(word.substr(1));
  return word.starts_with('-') ? to_integer(word) : std::nullopt;
}

/// Why a selector was not fully served; empty if it was.
std::string priority_complaint(const job_selector& asked, const action_result& result, bool lacks_servers) {
  const std::string whose = !asked.id.empty() ? asked.id : asked.owner.empty() ? "all jobs" : asked.owner;
  if (result.denied > 0) return fmt::format("Couldn't set new priority for {}: permission denied.\n", whose);
  if (result.matched + result.moving > 0 || asked.id.empty() || lacks_servers) return "";
  return fmt::format("Couldn't set new priority for {}: not found.\n", whose);
}

int run_prio(arguments words) {
  destination where;
  job_selection jobs;
  std::optional<std::int64_t> priority;
  job_action action;
  bool all = false;
  flags line("troupe prio {-p N | +N | -N} {CLUSTER | CLUSTER.PROC | USER | -a}...",
             "Sets, raises or lowers the priority of jobs. Among one user's jobs, the highest runs first.",
             "troupe prio +5 12.0");
  line.on("p N", "set the priority to N", [&](flag_reader& reader) {
    const std::string word = reader.value();
    priority = word.starts_with('+') ? priority_step(word) : to_integer(word);
    if (!priority) throw input_error(fmt::format("-p needs a whole number, not '{}'", word));
  });
  line.on("a|ll", "all the jobs that you may change", all);
  where.add_with_global_to(line);
  line.with_common_flags();
  for (const auto& word :
       line.parse(words, [](std::string_view w) { return priority_step(w).has_value(); })) {
    if (const auto step = priority_step(word)) {
      action.by = step;
    } else {
      jobs.add(word);
    }
  }
  if (priority.has_value() == action.by.has_value()) throw input_error("give one of -p N, +N and -N");
  if (all == jobs.names_jobs()) throw input_error("name jobs, clusters or users, or else give -a");

  action.verb = priority ? "edit" : "adjust_priority";
  if (priority) action.attributes.set("JobPrio", *priority);
  action.select = jobs.selectors();
  const pool_action done = act_in_pool(config::settings::load(), where, action);
  std::string complaints = done.troubles;
  for (std::size_t i = 0; i < done.results.size(); ++i)
    complaints += priority_complaint(action.select[i], done.results[i], done.lacks_servers);
  fmt::print(stderr, "{}", complaints);
  return complaints.empty() ? 0 : 1;
}

const registration prio_command({"prio", "condor_prio", "Change the priority of jobs", run_prio});

}  // namespace

}  // namespace troupe::cli
