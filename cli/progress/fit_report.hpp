#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/progress/fit.hpp"
#include "runtime/submit/submission.hpp"
#include "runtime/system/job_id.hpp"

namespace troupe::cli::progress {

/// The obstacles of many jobs, each once. Its texts are whole, indented lines, and few of them.
class fit_report {
public:
  void add(job_id id, const misfit& found);

  const std::vector<job_id>& jobs() const { return jobs_; }
  /// How many of them wait in vain.
  std::size_t lasting() const { return lasting_; }
  std::vector<std::string> topics() const;
  bool has_remedies() const;

  std::string problems() const { return lines(&obstacle::problem); }
  /// The problems under a line that names the jobs. Empty if there are none.
  std::string text() const;
  std::string remedies() const { return lines(&obstacle::remedy); }

  /// For a report that was made before the cluster had its id.
  void set_cluster(int cluster);

private:
  struct group {
    /// With the largest amount.
    obstacle worst;
    std::int64_t jobs = 0;
    bool amounts_differ = false;
  };

  std::string lines(std::string obstacle::*part) const;

  std::vector<job_id> jobs_;
  std::size_t lasting_ = 0;
  /// In order of appearance.
  std::vector<group> groups_;
  std::map<std::string, std::size_t> by_topic_;
};

/// Examines jobs that are not yet queued. `from_server` holds what the server will add to their ads.
fit_report examine_submission(const submit::submission& cluster, const classad::ad& from_server,
                              fit_check& pool);

/// Applies each remedy to the jobs that need it, and reports what stood in their way.
fit_report fit_submission(submit::submission& cluster, const classad::ad& from_server, fit_check& pool);

}  // namespace troupe::cli::progress
