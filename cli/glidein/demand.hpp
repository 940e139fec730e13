#pragma once

#include <cstdint>
#include <vector>

#include "runtime/classad/ad.hpp"

namespace troupe::cli::glidein {

/// Counts the further glideins that waiting jobs would fill, by packing each job into the first that takes
/// it.
class demand {
public:
  /// `present` are the partitionable slots of the glideins in the pool, and `fresh` is that of a new one.
  demand(std::vector<classad::ad> present, classad::ad fresh, std::int64_t now)
      : slots_(std::move(present)), fresh_(std::move(fresh)), now_(now) {}

  /// The attributes of a job that `add` reads, beside those that they refer to.
  std::vector<std::string> job_attributes() const;

  void add(const classad::ad& job);
  std::int64_t wanted() const { return wanted_; }

private:
  bool carve(classad::ad& slot, const classad::ad& job) const;

  std::vector<classad::ad> slots_;
  classad::ad fresh_;
  std::int64_t now_;
  std::int64_t wanted_ = 0;
};

}  // namespace troupe::cli::glidein
