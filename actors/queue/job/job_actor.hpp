#pragma once

#include <list>
#include <variant>

#include "actors/queue/messages.hpp"
#include "actors/queue/queue_settings.hpp"

namespace troupe::actors::queue {

/// Job → server: my policy is too costly to evaluate in passing. If it vacates the job, a `stop_attempt`
/// comes.
struct review_costly_job {
  job_id job;
};

/// Lives for one attempt of one job. It turns its shadow's reports and its own policy into transitions, which
/// it proposes to the server one at a time; if a command got there first, it thinks again from the new row.
class job_actor : public actor {
public:
  /// A `resumed` attempt was begun before the server restarted.
  job_actor(job_ptr row, address shadow, shared_services services, bool resumed)
      : row_(std::move(row)), shadow_(std::move(shadow)), services_(std::move(services)), resumed_(resumed) {}

  void wake() override;

private:
  struct policy_due {};
  using happening = std::variant<attempt_started, process::usage, attempt_over, policy_due>;

  void start() override;
  bool receive(const message& content) override;
  template <class Report>
  void on_report(Report& report);
  void on_usage(const process::usage& used);
  void on_find_claim(const find_claim& order);
  void on_stop(const stop_attempt& order);
  void on_row(const current_row& news);

  void on_examined(proposal& ending);

  void propose_next();
  proposal blank_proposal() const;
  void examine_ending(const attempt_over& over);
  bool apply_policy(transition& change);
  void follow_row();
  void stop(stop_reason why);

  job_ptr row_;
  address shadow_;
  shared_services services_;
  bool resumed_;
  /// The first is with the server or the examiner while `proposing_`.
  std::list<happening> happenings_;
  bool proposing_ = false;
  bool examining_ = false;
  bool stopping_ = false;
};

}  // namespace troupe::actors::queue
