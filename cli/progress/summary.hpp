#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/progress/pace.hpp"
#include "cli/progress/tally.hpp"

// The parts of the closing summary. Each text is whole lines, of a size that does not grow with the jobs.
namespace troupe::cli::progress {

/// "9 of 12 jobs succeeded in 3.1s: 2 failed, 1 held."
std::string headline(const counts& jobs, std::optional<clock::duration> took);

/// Failed, held and removed jobs, grouped by cause, with the end of their standard error.
class trouble_list {
public:
  /// The projection that `add` needs.
  static std::vector<std::string> attributes();

  /// Passes over a job in any other state.
  void add(const classad::ad& job);

  /// Reads some of the error files.
  std::string text() const;

private:
  struct group {
    std::vector<job_id> jobs;
    /// Of its first jobs that ran.
    std::map<job_id, std::string> error_files;
  };
  using by_cause = std::map<std::string, group>;

  static std::string text_of(job_state state, const by_cause& causes);
  static std::string errors_of(const group& jobs);

  std::map<job_state, by_cause> groups_;
};

/// Where the files of some jobs are.
class output_list {
public:
  static std::vector<std::string> attributes();

  /// Notes those of its files that exist.
  void add(const classad::ad& job);

  std::string text() const;

private:
  bool any_ran_ = false;
  bool any_kept_output_ = false;
  std::set<std::string> outputs_, errors_, results_, folders_, logs_;
};

/// One path, or a pattern such as `results/run.*.out`, or failing that a few paths.
std::string paths_text(const std::set<std::string>& paths);

}  // namespace troupe::cli::progress
