#pragma once

#include <memory>
#include <optional>

#include "actors/queue/claim/run.hpp"
#include "actors/queue/messages.hpp"
#include "actors/queue/queue_settings.hpp"

namespace troupe::actors::queue {

/// The queue's end of one claim. It runs job after job there, and gives the claim up for lost only when the
/// machine says so, or has been silent for longer than its keeper would let the job live. It asks the
/// machine to end a claim whose job only waits for a file system that hangs.
class shadow : public actor {
public:
  /// Asks the machine for a new claim.
  shadow(shared_services services, address submitter, address machine, request_claim request);

  /// Looks for the claim of an attempt that began before the server restarted.
  shadow(shared_services services, address submitter, job_ptr row, address job);

  void wake() override;

private:
  void start() override;
  bool receive(const message& content) override;
  bool receive_from_slot(const message& content);
  bool opens_link(const message& content) const;
  void pass_to_run(const message& content);

  void on_accepted(const claim_accepted& accepted);
  void on_resumed(const claim_resumed& resumed);
  void on_started(const process::job_started& started);
  void on_usage(const process::usage_report& report);
  void on_retiring(const claim_retiring& notice);
  void on_heartbeat(const heartbeat& beat);
  void on_ended(const claim_ended& ended);

  void on_find_claim(const find_claim&);
  void on_next_job(const next_job& next);
  void on_begin(const begin_attempt& order);
  void on_stop(const stop_attempt& order);
  void on_abandon(const abandon_attempt&);
  void on_slot_wanted(const check_claim&);
  void on_free(const claim_free& news);

  time_point deadline() const;
  void make_run();
  void check_run();
  std::optional<time_point> stall_deadline() const;
  void check_stall();
  void give_up_slot();
  void abandon();
  void finish(attempt_outcome outcome);
  void lose_claim(const std::string& cause);
  void give_up_claim(bool failed);
  void report_close();
  void release();

  shared_services services_;
  address submitter_;
  address machine_;
  claim_id claim_;
  /// Until the machine answers.
  std::unique_ptr<request_claim> request_;
  std::optional<ordered_link> link_;
  cluster_ad_memory ads_sent_;
  shared_ad slot_;
  time_point heard_;
  duration lease_ = opening_lease;

  /// The attempt under way, until its job actor has been told the outcome.
  job_ptr row_;
  address job_;
  std::optional<run> run_;
  std::uint64_t attempts_ = 0;
  /// Kept for a link that is made anew.
  std::optional<stop_reason> stop_;
  /// It asks the machine about the claim until the slot is heard.
  bool searching_ = false;
  /// The job was removed by force while its outputs were being put in place.
  bool abandons_if_stalled_ = false;
  std::string eviction_cause_;
  /// Set once the outputs have stood still for too long. The attempt then outlasts its slot.
  std::unique_ptr<stall_counts::entry> stalled_;
  /// Waits here for the submitter to name the next job, so that both go into one commit.
  std::unique_ptr<attempt_outcome> outcome_;

  /// No further job starts on the claim, and the submitter knows.
  bool closed_ = false;
  /// Whether it failed.
  std::optional<bool> unreported_close_;
  std::optional<std::string> lost_;
};

}  // namespace troupe::actors::queue
