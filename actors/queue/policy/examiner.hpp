#pragma once

#include <vector>

#include "actors/queue/job/policy_review.hpp"
#include "actors/queue/queue_settings.hpp"

namespace troupe::actors::queue {

/// How much evaluation and bookkeeping one step of a sweep holds: about half a millisecond's worth.
inline constexpr std::int64_t sweep_step_work = 30'000;

/// Server → examiner → `rows_examined`.
struct examine_rows {
  std::vector<job_ptr> rows;
};
struct rows_examined {
  /// For the first few rows, and at least one.
  std::vector<std::pair<job_ptr, policy_review>> findings;
  std::int64_t steps = 0;
};

/// Evaluates the policies that are too costly for the server, which goes on with its work meanwhile.
class examiner : public actor {
public:
  explicit examiner(shared_services services) : services_(std::move(services)) {}

private:
  bool receive(const message& content) override;
  void on_rows(const examine_rows& order);

  shared_services services_;
};

}  // namespace troupe::actors::queue
