#pragma once

#include <string>
#include <vector>

#include "actors/protocol/feed_event.hpp"
#include "actors/queue/job/policy.hpp"

namespace troupe::actors::queue {

/// A job's state machine. Start from a row and say what happened; out come the new row and the events that it
/// owes. A step that does not fit the job's state changes nothing and returns false.
///
/// Commands change the status at once. The attempt stays until its shadow reports the end, and only then can
/// the job run again or leave the queue.
class transition {
public:
  /// A job that exits is judged by `site` too, if that is given.
  transition(job_ptr before, std::int64_t now, const system_policy* site = nullptr)
      : before_(std::move(before)), after_(*before_), now_(now), site_(site) {}

  bool hold(const hold_cause& cause);
  bool release(const std::string& reason);
  bool remove(const std::string& reason);
  bool force_remove();
  /// The job stays `running` until its attempt has ended.
  bool vacate(bool fast);
  bool edit(const classad::ad& changes);

  /// Carries out a hold, release or removal. To vacate is the job actor's business.
  bool obey(const verdict& ruling);

  /// For a job that `awaits_turn`.
  void take_turn();

  /// The steps of an attempt.
  void assign(claim_id claim, const address& machine, const classad::ad& slot, std::chrono::seconds lease);
  void start(const attempt_started& facts);
  void update_usage(const process::usage& used);
  void finish(const attempt_outcome& outcome);

  /// The steps of a job that a desk runs. From `engage` to `disengage` is its attempt.
  void engage();
  void start_elsewhere(const std::string& host);
  void disengage(const attempt_outcome& outcome);

  /// Sets attributes without an event.
  void note(const classad::ad& facts) { after_.ad.update(facts); }
  void log(const eventlog::event& what);

  /// Adds a clause to Requirements that excludes the machine of the last attempt, until `stop_avoiding` or
  /// the next `assign`.
  void avoid_last_machine();
  bool stop_avoiding();
  void refund_retries(int count);

  /// How the job's process ended, if `finish` has just taken that into account.
  const std::optional<eventlog::exit_status>& exit() const { return exit_; }
  bool succeeded() const;

  const job_ptr& before() const { return before_; }
  const job& after() const { return after_; }

  /// Whether the job goes to history. If LeaveJobInQueue is costly, it stays until the sweep has decided.
  bool leaves_queue() const;
  /// As the last step, these settle that, so that whoever applies the change evaluates nothing.
  bool decide_leaving() { return *(leaves_ = may_leave()); }
  void stay_in_queue() { leaves_ = false; }

  /// For the job's event log, if it has one.
  const std::string& log_text() const { return log_text_; }
  /// Without their `seq`.
  const std::vector<feed_event>& events() const { return events_; }

private:
  bool may_leave() const;
  void end_run(const attempt_outcome& outcome, bool started);
  void finish_running(const attempt_outcome& outcome, bool started);
  void complete(const attempt_outcome& outcome);
  void enter(job_status status);
  void forget(const classad::name& attribute);
  void rename(const classad::name& from, const classad::name& to);
  void change_attempt(bool attempt::*flag);
  void announce_eviction(const attempt_outcome& outcome, const std::string& reason);
  void announce_removal();
  void announce(event_kind kind, std::string reason = {}, eventlog::exit_status status = {});

  job_ptr before_;
  job after_;
  std::int64_t now_;
  const system_policy* site_;
  bool forced_out_ = false;
  std::optional<bool> leaves_;
  std::optional<eventlog::exit_status> exit_;
  std::string log_text_;
  std::vector<feed_event> events_;
};

/// Whether `avoid_last_machine` is in force.
bool avoids_a_machine(const job& row);

}  // namespace troupe::actors::queue
