#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "actors/protocol/claim_messages.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/node_messages.hpp"
#include "actors/queue/claim/claim_ramp.hpp"
#include "actors/queue/claim/idle_jobs.hpp"
#include "actors/queue/messages.hpp"
#include "actors/queue/policy/claim_budget.hpp"
#include "actors/queue/queue_settings.hpp"

namespace troupe::actors::queue {

/// Whose jobs a submitter holds.
struct submitter_key {
  std::string owner;
  /// The accounting group and its user, or else the owner. Beside the server it is always the owner, whom
  /// `most_local_jobs` binds.
  std::string account;
  /// Jobs of the local and scheduler universes, which need no negotiation.
  bool beside_server = false;

  friend auto operator<=>(const submitter_key&, const submitter_key&) = default;
};

submitter_key submitter_of(const job& row);

/// Submitter → server: it has long had no job and no claim. The answer is `retire_submitter`, unless news
/// are on their way to it.
struct submitter_unused {
  submitter_key key;
  /// The command of its last `idle_changes`.
  std::uint64_t last_command = 0;
};
struct retire_submitter {};

/// Holds one user's runnable jobs and claims. It tells the negotiator what it wants, opens a shadow for each
/// grant, and names the next job for each claim that falls free.
class submitter : public actor {
public:
  /// How many of a user's local and scheduler universe jobs run at once.
  static constexpr std::size_t most_local_jobs = 200;
  /// How long it stays without a job or a claim. By then the negotiator has forgotten it and its grants,
  /// even if its last reports were lost.
  static constexpr std::chrono::seconds unused_life = 10 * report_interval;

  submitter(shared_services services, submitter_key key, std::shared_ptr<claim_budget> budget = nullptr)
      : services_(std::move(services)),
        key_(std::move(key)),
        budget_(key_.beside_server ? nullptr : std::move(budget)) {}

  void wake() override;

private:
  struct held_claim {
    grant terms;
    /// It has not asked for a job yet.
    bool opening = false;
  };
  struct pause {
    duration length{};
    time_point until;
  };
  /// To itself, so that a burst of changes makes one report.
  struct send_demand {};

  bool receive(const message& content) override;
  void on_changes(idle_changes& news);
  void on_grants(const claims_granted& granted);
  void on_widen(const widen_requests& wider);
  void on_recalled(const claims_recalled& recalled);
  void on_resend(const resend_demand&);
  void on_peer_up(const peer_up& peer);
  void on_want_job(const want_job& wanted);
  void on_in_use(const claim_in_use& used);
  void on_closed(const claim_closed& closed);
  void on_check_claim(const check_claim& question);
  void on_room(const claim_room&) { report_now(); }
  void on_stop(const stop_role&);
  void on_retire(const retire_submitter&) { world().quit(); }
  void on_send_demand(const send_demand&);

  void sort_in_changes();
  void resume_claim_of(const job& row);
  bool accept_grant(const grant& granted);
  void open_claims();
  void forget_claim(claim_id claim);
  void settle_opening(held_claim& claim);
  job_ptr pick_job(const held_claim& claim, const classad::ad& slot);
  submitter_demand next_report();
  std::vector<job_request> unmet_demand();
  std::string name() const { return key_.account + '@' + services_->settings.uid_domain; }
  void report_now();
  void plan_next_wake();

  shared_services services_;
  submitter_key key_;
  std::shared_ptr<claim_budget> budget_;
  idle_jobs idle_;
  /// Changes wait here while costly priorities are evaluated a batch at a time.
  std::deque<idle_changes::change> unsorted_;
  time_point next_sorting_;
  std::unordered_map<claim_id, held_claim> claims_;
  claim_ramp ramp_;
  /// For each request, the claims on their way to its jobs.
  std::unordered_map<std::uint64_t, std::int64_t> opening_;
  /// Requests whose claims keep failing wait longer each time, so that a broken machine causes no storm.
  std::unordered_map<std::uint64_t, pause> pauses_;
  /// They take no further job.
  std::unordered_set<claim_id> recalled_;

  /// What the next report has to tell.
  std::unordered_set<claim_id> opened_;
  std::vector<claim_id> closed_;
  std::vector<command_stamp> commands_;
  std::uint64_t reports_ = 0;
  std::uint64_t last_grant_ = 0;
  time_point next_complete_report_;
  time_point earliest_report_;
  std::uint64_t last_command_ = 0;
  /// Set while it has no job and no claim.
  std::optional<time_point> retires_at_;

  /// A shadow can be quicker than the server's first news, which name its claim.
  std::vector<envelope> early_mail_;
  bool has_news_ = false;
  bool report_queued_ = false;
  bool stopping_ = false;
};

}  // namespace troupe::actors::queue
