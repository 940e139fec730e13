#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/progress/tally.hpp"

namespace troupe::cli::progress {

/// What a batch's jobs used against what they asked for. The dashboard has the same rules in jobs/usage.ts.
class usage_review {
public:
  /// The projection that `add` needs.
  static std::vector<std::string> attributes();

  /// Passes over a job that has not succeeded, since it may have stopped short of its needs.
  void add(const classad::ad& job);

  /// A row of figures, and one for each request that should change. Empty for jobs of several clusters.
  /// `succeeded` counts all such jobs, also those that were not added.
  std::string text(std::int64_t succeeded) const;

  /// In CPUs or MiB, the highest of any job.
  struct figures {
    double used = 0;
    double asked = 0;
    bool requests_differ = false;
  };

private:
  std::int64_t jobs_ = 0;
  int cluster_ = 0;
  bool clusters_differ_ = false;
  figures cpus_, memory_, disk_;
};

}  // namespace troupe::cli::progress
