#include "cli/progress/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>

#include "cli/progress/job_files.hpp"
#include "cli/progress/wording.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/job_paths.hpp"

namespace troupe::cli::progress {

namespace {

using submit::file_of;

constexpr std::size_t most_causes = 5;
constexpr std::size_t most_errors_read = 50;
constexpr std::size_t most_errors_shown = 3;

std::string cause_of_trouble(const classad::ad& job, job_state state) {
  if (state != job_state::failed) {
    const auto reason = job.string(state == job_state::held ? attr::hold_reason : attr::remove_reason);
    return excerpt(reason.value_or("no reason was given"), 600);
  }
  if (job.evaluate(attr::exit_by_signal).is_true()) {
    const auto number = static_cast<int>(job.integer(attr::exit_signal).value_or(0));
    return fmt::format("killed by signal {} ({})", number, ::strsignal(number));
  }
  const std::int64_t success = job.integer(attr::success_exit_code).value_or(0);
  return fmt::format("exit code {}{}", job.integer(attr::exit_code).value_or(0),
                     success == 0 ? "" : fmt::format(", where success_exit_code is {}", success));
}

bool has_run(const classad::ad& job) {
  return job.integer(attr::num_job_starts) > 0;
}

bool continues_word(char each) {
  return std::isalnum(static_cast<unsigned char>(each)) != 0 || static_cast<unsigned char>(each) >= 0x80;
}

/// The paths with a `*` for the whole words in which they differ, if those lie in one component.
std::optional<std::string> pattern_of(const std::set<std::string>& paths) {
  if (paths.size() == 1) return *paths.begin();
  std::string_view head = *paths.begin();
  std::string_view tail = head;
  for (const std::string& path : paths) {
    while (!path.starts_with(head)) head.remove_suffix(1);
  }
  while (!head.empty() && continues_word(head.back())) head.remove_suffix(1);
  for (const std::string& path : paths) {
    while (!std::string_view(path).substr(head.size()).ends_with(tail)) tail.remove_prefix(1);
  }
  while (!tail.empty() && continues_word(tail.front())) tail.remove_prefix(1);
  for (const std::string& path : paths) {
    if (path.find('/', head.size()) < path.size() - tail.size()) return std::nullopt;
  }
  if (head.empty() && tail.empty()) return std::nullopt;
  return fmt::format("{}*{}", head, tail);
}

}  // namespace

std::string headline(const counts& jobs, std::optional<clock::duration> took) {
  const std::string time = took ? " in " + span_text(*took) : "";
  if (jobs.succeeded == jobs.total()) {
    return fmt::format("{}{} succeeded{}.\n", jobs.total() > 1 ? "All " : "", jobs_text(jobs.total()), time);
  }
  std::vector<std::string> others;
  for (const auto& [count, word] : {std::pair{jobs.failed, "failed"},
                                    {jobs.removed, "removed"},
                                    {jobs.held, "held"},
                                    {jobs.running, "running"},
                                    {jobs.idle, "idle"}}) {
    if (count > 0) others.push_back(fmt::format("{} {}", count, word));
  }
  return fmt::format("{} of {} succeeded{}: {}.\n", jobs.succeeded, jobs_text(jobs.total()), time,
                     fmt::join(others, ", "));
}

std::vector<std::string> trouble_list::attributes() {
  return state_attributes({attr::exit_signal, attr::hold_reason, attr::remove_reason, attr::num_job_starts,
                           attr::iwd, attr::err});
}

void trouble_list::add(const classad::ad& job) {
  const job_state state = state_of(job);
  if (state != job_state::failed && state != job_state::held && state != job_state::removed) return;
  group& same = groups_[state][cause_of_trouble(job, state)];
  same.jobs.push_back(id_of(job));
  if (state == job_state::removed || !has_run(job)) return;
  same.error_files[id_of(job)] = file_of(job, attr::err);
  if (same.error_files.size() > most_errors_read) same.error_files.erase(std::prev(same.error_files.end()));
}

std::string trouble_list::text() const {
  std::string all;
  for (const job_state state : {job_state::failed, job_state::removed, job_state::held}) {
    if (const auto found = groups_.find(state); found != groups_.end()) all += text_of(state, found->second);
  }
  return all;
}

std::string trouble_list::text_of(job_state state, const by_cause& causes) {
  const char* title = state == job_state::failed ? "Failed" : state == job_state::held ? "Held" : "Removed";
  std::vector<const by_cause::value_type*> largest_first;
  for (const auto& each : causes) largest_first.push_back(&each);
  std::ranges::sort(largest_first, {}, [](const by_cause::value_type* each) {
    return std::pair(-std::ssize(each->second.jobs), each->second.jobs.back());
  });
  std::string all;
  std::vector<job_id> others;
  for (std::size_t place = 0; place < largest_first.size(); ++place) {
    const auto& [cause, same] = *largest_first[place];
    if (place < most_causes) {
      all += fmt::format("\n{} {}: {}\n{}", title, ids_text(same.jobs), cause, errors_of(same));
    } else {
      others.insert(others.end(), same.jobs.begin(), same.jobs.end());
    }
  }
  if (others.empty()) return all;
  return fmt::format("{}\n{} for other causes: {}\n", all, title, ids_text(std::move(others)));
}

std::string trouble_list::errors_of(const group& jobs) {
  std::string all;
  std::set<std::vector<std::string>> shown;
  for (const auto& [id, path] : jobs.error_files) {
    const std::vector<std::string> lines = last_lines(path);
    if (lines.empty() || !shown.insert(lines).second) continue;
    all += fmt::format("  {} ends with:\n    {}\n", path_text(path), fmt::join(lines, "\n    "));
    if (shown.size() == most_errors_shown) break;
  }
  if (all.empty() && !jobs.error_files.empty() && jobs.error_files.begin()->second.empty()) {
    return "  Standard error was not kept. To see it, add: error = job.$(Process).err\n";
  }
  return all;
}

std::vector<std::string> output_list::attributes() {
  return state_attributes(
      {attr::num_job_starts, attr::iwd, attr::out, attr::err, attr::user_log, attr::transfer_output_remaps});
}

void output_list::add(const classad::ad& job) {
  if (!has_run(job)) return;
  any_ran_ = true;
  any_kept_output_ |= !file_of(job, attr::out).empty();
  const auto note = [](std::set<std::string>& paths, const std::string& path) {
    std::error_code missing;
    const bool is_there = std::filesystem::exists(path, missing);
    if (is_there) paths.insert(path_text(path));
    return is_there;
  };
  note(outputs_, file_of(job, attr::out));
  note(logs_, file_of(job, attr::user_log));
  if (file_of(job, attr::err) != file_of(job, attr::out)) note(errors_, file_of(job, attr::err));
  bool was_remapped = false;
  for (const std::string& target : submit::remap_targets(job)) was_remapped |= note(results_, target);
  if (!was_remapped) note(folders_, job.string(attr::iwd).value_or(""));
}

std::string output_list::text() const {
  std::string all;
  const auto row = [&all](std::string_view label, const std::set<std::string>& paths) {
    if (!paths.empty()) all += fmt::format("  {:<9}{}\n", label, paths_text(paths));
  };
  row("results", results_);
  row("output", outputs_);
  if (any_ran_ && !any_kept_output_) row("output", {"not kept, since the submit file names no output"});
  row("error", errors_);
  row("log", logs_);
  if (folders_ != std::set<std::string>{"."}) row("workdir", folders_);
  return all;
}

std::string paths_text(const std::set<std::string>& paths) {
  constexpr std::size_t most_listed = 3;
  if (auto pattern = pattern_of(paths)) return std::move(*pattern);
  std::map<std::string, std::set<std::string>> by_folder;
  for (const std::string& path : paths) by_folder[process::folder_of(path)].insert(path);
  std::vector<std::string> listed;
  for (const auto& [folder, files] : by_folder) {
    if (auto pattern = pattern_of(files)) {
      listed.push_back(std::move(*pattern));
    } else {
      listed.insert(listed.end(), files.begin(), files.end());
    }
  }
  const bool is_cut = listed.size() > most_listed;
  if (is_cut) listed.resize(most_listed);
  return fmt::format("{}{}", fmt::join(listed, ", "), is_cut ? " and others" : "");
}

}  // namespace troupe::cli::progress
