#pragma once

#include <memory>
#include <optional>

#include "actors/execute/lease.hpp"
#include "actors/execute/machine_settings.hpp"
#include "actors/protocol/node_messages.hpp"
#include "actors/protocol/ordered_link.hpp"
#include "runtime/process/host.hpp"

namespace troupe::actors::execute {

/// Slot → machine: its ad, which now shows the job that it runs.
struct slot_changed {
  claim_id claim = 0;
  shared_ad ad;
};

/// Slot → machine: its resources are free again.
struct slot_closed {
  claim_id claim = 0;
};

/// A carved share of a machine, for as long as one claim lasts. It has a keeper run job after job, and holds
/// each result until the shadow says that it is committed.
class slot : public actor {
public:
  struct terms {
    claim_id claim = 0;
    std::string account;
    shared_ad ad;
    address shadow;
    address machine;
  };

  slot(terms agreed, std::shared_ptr<const machine_settings> settings, process::host& host)
      : terms_(std::move(agreed)), settings_(std::move(settings)), host_(host) {}

  void wake() override;

private:
  struct current_attempt {
    std::uint64_t number = 0;
    job_id job;
    std::uint32_t epoch = 0;
    classad::ad job_ad;
    /// What a shadow that resumes the claim must be told again.
    std::optional<message> started;
    std::optional<message> unwritten_stream;
    std::optional<message> result;
  };

  void start() override;
  bool receive(const message& content) override;

  void on_start(const start_attempt& order);
  void on_stop(const stop_attempt& order);
  void on_stream_taken(const process::stream_taken&);
  bool pass_to_keeper(const message& content);
  void on_heartbeat(const heartbeat& echo);
  void on_release(const release_claim&);

  void on_keeper(process::keeper_event& event);
  void on_resume(const resume_claim& request);
  void on_disowned(const check_claim& verdict);
  void on_stop_role(const stop_role&);

  void report_result(message result);
  void retire();
  void keep_lease();
  classad::ad ranked_ad();
  void advertise_job();
  void end_claim(std::string cause);
  void close();
  bool job_running() const { return attempt_ && !attempt_->result; }

  terms terms_;
  std::shared_ptr<const machine_settings> settings_;
  process::host& host_;
  std::unique_ptr<process::keeper> keeper_;
  std::optional<ordered_link> link_;
  std::optional<lease> lease_;
  std::optional<current_attempt> attempt_;
  time_point opened_;
  /// When the message was sent that the next `start_attempt` answers.
  time_point ready_since_;
  std::optional<time_point> advertise_at_;
  bool retiring_ = false;
};

}  // namespace troupe::actors::execute
