#pragma once

#include <memory>
#include <optional>

#include "actors/execute/job_ad_printer.hpp"
#include "actors/execute/machine_settings.hpp"
#include "actors/execute/slot_state.hpp"
#include "actors/protocol/cluster_ad_memory.hpp"
#include "actors/protocol/node_messages.hpp"
#include "actors/protocol/ordered_link.hpp"
#include "actors/protocol/peek_messages.hpp"
#include "actors/protocol/terminal_messages.hpp"
#include "runtime/process/host.hpp"

namespace troupe::actors::execute {

/// Machine → slot: take no further job, and end this one at that pace.
struct evict_job {
  pace how = pace::graceful;
  std::string cause;
  /// A later one, at the pace `peaceful`, spares a job that has not been signalled yet.
  bool for_drain = false;
};

/// Machine → slot, which answers in its place.
struct relayed_peek {
  peek_output question;
  requester asked_by;
};

struct relayed_terminal {
  terminal_request request;
  requester asked_by;
};

/// When the collector should hear of a change.
enum class urgency : std::uint8_t {
  now,
  /// Together with others that come about the same time.
  soon,
  /// It can wait for the machine's next report.
  none
};

/// Slot → machine: what its ad now shows of its job.
struct slot_changed {
  claim_id claim = 0;
  classad::ad activity;
  urgency report = urgency::now;
};

/// Slot → machine: its resources are free again.
struct slot_closed {
  claim_id claim = 0;
};

/// Slot → machine, after `hand_over`.
struct slot_left {
  slot_state state;
};

/// A carved share of a machine, for as long as one claim lasts. It has a keeper run job after job, and holds
/// each result until the shadow says that it is committed.
class slot : public actor {
public:
  /// With `adopting_from`, the state is that of a slot in the process before.
  slot(slot_state state, address machine, std::shared_ptr<const machine_settings> settings,
       process::host& host, process::lasting_host* adopting_from = nullptr)
      : state_(std::move(state)),
        machine_(std::move(machine)),
        settings_(std::move(settings)),
        host_(host),
        adopting_from_(adopting_from) {}

  void wake() override;

private:
  /// To itself, after the keeper's last event.
  struct keeper_detached {
    int number = -1;
  };

  void start() override;
  bool receive(const message& content) override;

  void on_start(const start_attempt& sent);
  void on_stop(const stop_attempt& order);
  bool pass_to_keeper(const message& content);
  void on_heartbeat(const heartbeat& echo);
  void on_release(const release_claim&);

  void on_keeper(process::keeper_event& event);
  void on_job_started(const process::job_started& started);
  void on_usage(const process::usage_report& report);
  void send_usage();
  void on_packed(process::packed_output& packed);
  void on_resume(const resume_claim& request);
  void on_disowned(const check_claim& verdict);
  void on_hand_over(const hand_over& order);
  void on_detached(const keeper_detached& detached);

  void report_result(message result);
  void resume_with_shadow();
  void keep_lease();
  void end_claim(std::string cause);
  void close();
  bool job_running() const { return state_.attempt && !state_.attempt->failed && !state_.attempt->ended; }

  // In slot_policy.cpp.
  void on_evict(const evict_job& order);
  void on_stop_role(const stop_role&);
  void retire(const std::string& cause);
  void apply_policy();
  void kill_job(pace how, duration vacate_time);
  classad::ad measured_job_ad() const;
  classad::ad activity() const;
  void advertise(urgency report = urgency::now);

  // In slot_peeks.cpp.
  void on_peek(const relayed_peek& relayed);
  void on_peeked(process::file_peeked& seen);
  void refuse_open_peeks();

  // In slot_terminals.cpp.
  void on_terminal(relayed_terminal& relayed);
  void on_terminal_answer(process::terminal_answer& given);
  void refuse_terminal_calls();

  slot_state state_;
  address machine_;
  std::shared_ptr<const machine_settings> settings_;
  process::host& host_;
  process::lasting_host* adopting_from_;
  std::unique_ptr<process::keeper> keeper_;
  std::optional<ordered_link> link_;
  cluster_ad_memory ads_received_;
  job_ad_printer printer_;
  /// When the message was sent that the next `start_attempt` answers.
  time_point ready_since_;
  std::optional<time_point> advertise_at_;
  /// Until then, a report in which only the CPU time is new is held back.
  time_point usage_due_;
  /// When the one held back goes, should the job fall quiet and no other follow.
  std::optional<time_point> held_usage_until_;
  /// The number of a question to the keeper, and who waits for the answer.
  using open_peek = std::pair<std::uint64_t, requester>;
  std::vector<open_peek> peeks_;
  std::vector<open_peek> terminal_calls_;
  /// Its keeper is being detached, and can be told nothing more.
  bool leaving_ = false;
};

}  // namespace troupe::actors::execute
