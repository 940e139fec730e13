#pragma once

#include <deque>
#include <map>

#include "actors/queue/policy/user_turns.hpp"
#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

struct policy_review;
struct review_costly_job;
struct rows_examined;

/// Applies periodic policy to the jobs without an attempt, in short steps with pauses between them. Jobs
/// whose expressions are costly, running ones too, go to the `examiner`, one owner's after another's.
class sweep_desk : public desk {
public:
  using desk::desk;

  void wake() override;

private:
  bool receive(const message& content) override;
  void on_costly(const review_costly_job& request);
  void on_examined(const rows_examined& result);

  void step();
  std::vector<job_ptr> rows_from(job_id first) const;
  void carry_out(const policy_review& found);
  void defer(const job& row, address job_actor);
  void examine_next();

  time_point next_sweep_;
  /// Where the sweep under way goes on, and when. The time is absent while its last step is being committed.
  std::optional<job_id> place_;
  std::optional<time_point> next_step_;

  /// The jobs that wait for the examiner, each with its job actor if it runs; and the same by owner, in
  /// order.
  std::map<job_id, address> costly_;
  user_turns<job_id> backlog_;
  /// The part of the backlog whose first rows the examiner has, if it has any.
  std::deque<job_id>* examined_ = nullptr;
};

}  // namespace troupe::actors::queue
