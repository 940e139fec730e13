#include "cli/output/action_report.hpp"

#include <fmt/format.h>

namespace troupe::cli {

namespace {

void report_one_job(action_report& report, const action_words& words, std::string_view id,
                    const action_result& result, bool lacks_servers) {
  if (result.changed > 0) {
    report.out += fmt::format("Job {} {}\n", id, words.done);
  } else if (result.denied > 0) {
    report.errors += fmt::format("Permission denied to {} job {}\n", words.infinitive, id);
  } else if (result.matched > 0 || (result.moving == 0 && !lacks_servers)) {
    report.errors += fmt::format("Job {} {}\n", id, result.matched > 0 ? words.in_wrong_state : "not found");
  }
}

std::string describe_group(const job_selection& group) {
  if (group.clauses.empty() && group.ids.size() + group.owners.size() <= 1) {
    if (!group.ids.empty()) return " in cluster " + group.ids.front();
    return group.owners.empty() ? "" : fmt::format(" of user \"{}\"", group.owners.front());
  }
  return fmt::format(" matching constraint ({})",
                     to_string(group.as_expression(), classad::syntax::old_style));
}

void report_group(action_report& report, const action_words& words, const job_selection& group,
                  const action_result& result) {
  const std::string which = describe_group(group);
  if (result.changed > 0) {
    report.out += fmt::format("All jobs{} have been {}\n", which, words.done);
  } else {
    report.errors += fmt::format("Couldn't find/{} all jobs{}\n", words.infinitive, which);
    if (result.in_wrong_state() > 0) {
      report.errors += fmt::format("{} job(s) {}\n", result.in_wrong_state(), words.in_wrong_state);
    }
    report.failed = true;
  }
  if (result.denied > 0) {
    report.errors += fmt::format("Permission denied to {} {} job(s)\n", words.infinitive, result.denied);
  }
}

}  // namespace

action_result sum_of(std::span<const action_result> results) {
  action_result sum;
  for (const action_result& each : results) sum += each;
  return sum;
}

action_report report_action(const action_words& words, const job_selection& jobs,
                            std::span<const action_result> results, bool lacks_servers) {
  action_report report;
  job_selection group = jobs;
  group.ids.clear();
  std::vector<action_result> of_single_jobs;
  std::vector<action_result> of_group;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const bool is_id = i < jobs.ids.size();
    if (is_id && names_one_job(jobs.ids[i]) && jobs.clauses.empty()) {
      report_one_job(report, words, jobs.ids[i], results[i], lacks_servers);
      of_single_jobs.push_back(results[i]);
    } else {
      if (is_id) group.ids.push_back(jobs.ids[i]);
      of_group.push_back(results[i]);
    }
  }
  report.failed = !of_single_jobs.empty() && sum_of(of_single_jobs).changed == 0;
  if (!of_group.empty()) report_group(report, words, group, sum_of(of_group));
  return report;
}

std::string action_totals(const job_selection& jobs, std::span<const action_result> results) {
  const action_result sum = sum_of(results);
  const auto not_found = std::ranges::count(results.first(jobs.ids.size()), 0, &action_result::matched);
  return fmt::format(
      "{} Succeeded, 0 Failed, {} Not Found, {} Bad Status, 0 Already Done, {} Permission Denied\n",
      sum.changed, not_found, sum.in_wrong_state(), sum.denied);
}

}  // namespace troupe::cli
