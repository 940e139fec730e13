#pragma once

#include <functional>
#include <string>
#include <vector>

#include "actors/queue/job/policy_review.hpp"
#include "actors/queue/policy/user_turns.hpp"
#include "actors/queue/queue_settings.hpp"

namespace troupe::actors::queue {

/// How much evaluation and bookkeeping one step of a sweep holds: about half a millisecond's worth.
inline constexpr std::int64_t sweep_step_work = 30'000;

inline constexpr const char* examiner_name = "examiner";

/// To the examiner, which answers with what `task` returns. That runs on the examiner's thread.
struct examine_task {
  /// Whose turn it takes.
  std::string user;
  std::function<message()> task;
};

/// Server → examiner → `rows_examined`. They have one owner.
struct examine_rows {
  std::vector<job_ptr> rows;
};
struct rows_examined {
  /// For the first few rows, and at least one.
  std::vector<std::pair<job_ptr, policy_review>> findings;
};

/// Evaluates the policies and constraints that are too costly for other actors, which go on with their work
/// meanwhile. Users take turns, and it rests after each task.
class examiner : public actor {
public:
  explicit examiner(shared_services services) : services_(std::move(services)) {}

  void wake() override;

private:
  struct waiting_task {
    requester asker;
    std::function<message()> task;
  };

  bool receive(const message& content) override;
  void on_rows(const examine_rows& order);
  void on_task(examine_task& order);

  shared_services services_;
  user_turns<waiting_task> waiting_;
  time_point rests_until_;
};

}  // namespace troupe::actors::queue
