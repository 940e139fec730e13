#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/classad/ad.hpp"

namespace troupe::cli::progress {

/// One thing that keeps a job from a machine.
struct obstacle {
  /// Equal for the same request or clause, whatever the amounts.
  std::string topic;
  /// "request_memory is 64 GB, but the machine has 8 GB"
  std::string problem;
  /// What `--fit` does about it. Empty if it can do nothing.
  std::string remedy;
  /// Of a request, what was asked.
  double amount = 0;
  /// It goes away with time.
  bool passing = false;
};

/// Why a job fits no machine, told of the machine that it misses least.
struct misfit {
  /// Never empty.
  std::vector<obstacle> obstacles;
  /// The remedies, as attributes to set. `undefined` drops one.
  classad::ad changes;

  /// Whether waiting is in vain, unless the job or the pool changes.
  bool lasting() const;
};

/// Tries jobs on a pool's machines as if those were empty.
class fit_check {
public:
  /// Of the `slots`, it skips those that were carved from another or are shutting down.
  fit_check(const std::vector<classad::ad>& slots, bool personal, std::int64_t now);

  bool has_machines() const { return !machines_.empty(); }

  /// The attributes of a job that `examine` reads, beside those that they refer to.
  const std::vector<classad::name>& job_attributes() const { return job_attributes_; }

  /// Null if the job fits, or if there is no machine to judge it by. Valid until the next call. A run of jobs
  /// that ask for the same is examined once.
  const misfit* examine(const classad::ad& job);

private:
  bool asks_as_before(const classad::ad& job) const;
  std::optional<misfit> find_misfit(const classad::ad& job) const;

  std::vector<classad::ad> machines_;
  bool personal_;
  std::int64_t now_;
  std::vector<classad::name> job_attributes_;

  classad::ad last_job_;
  std::vector<classad::name> last_read_;
  std::optional<misfit> last_result_;
};

}  // namespace troupe::cli::progress
