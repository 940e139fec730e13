#pragma once

#include <map>
#include <set>

#include "actors/execute/container_trial.hpp"
#include "actors/execute/slot.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/machine_ads.hpp"

namespace troupe::actors::execute {

/// One partitionable slot. It carves a slot for each claim, merges it back afterwards, and reports to the
/// collector.
class machine : public actor, public heir {
public:
  machine(std::shared_ptr<const machine_settings> settings, process::host& host)
      : settings_(std::move(settings)), host_(host), free_(settings_->total) {}

  void inherit(std::string_view state, process::lasting_host& host) override;
  void wake() override;

private:
  struct carved {
    address where;
    int number = 0;
    /// The node whose server holds the claim.
    std::string holder;
    classad::ad ad;
    classad::ad activity;
    /// The `activity` that the collector has, if it has the slot and no report was lost.
    std::optional<classad::ad> reported;
  };
  struct drain {
    std::string reason;
    bool resume_on_completion = false;
    std::int64_t since = 0;
    TROUPE_FIELDS(reason, resume_on_completion, since)
  };
  /// What goes from one process of the node to the next.
  struct estate {
    std::vector<slot_state> slots;
    std::optional<drain> draining;
    time_point aside_until;
    std::string aside_cause;
    TROUPE_FIELDS(slots, draining, aside_until, aside_cause)
  };
  /// To itself, so that a burst of changes makes one report.
  struct send_report {};

  void start() override;
  bool receive(const message& content) override;
  void on_claim(const request_claim& request);
  void on_resume(const resume_claim& request);
  void on_peek(const peek_output& question);
  void on_terminal(terminal_request& request);
  void on_preempt(const preempt_claim& order);
  void on_slot_closed(const slot_closed& closed);
  void on_set_aside(const set_aside& order);
  std::string cause_of_refusals() const;
  std::optional<resources> portion_for(const request_claim& request, classad::ad offer) const;
  void open_slot(slot_state state, process::lasting_host* adopting_from);
  int take_slot_number();

  // In machine_orders.cpp.
  void on_order(const machine_order& relayed);
  std::string start_drain(const node_order& order);
  std::string cancel_drain();
  std::string vacate(const node_order& order);
  void on_empty(const empty_machine& order);
  void on_stop(const stop_role&);
  void on_hand_over(const hand_over& order);
  void on_slot_left(slot_left& left);
  void adopt_slots();
  void tell_slots(const message& content) const;
  void check_emptied();
  void leave_if_unwanted();

  // In machine_reports.cpp.
  void on_slot_changed(slot_changed& change);
  void on_resend(const resend_report&);
  void on_tried(const containers_tried& tried);
  void on_peer_up(const peer_up& peer);
  void on_peer_down(const peer_down&) {}
  void on_send_report(const send_report&);
  void report_soon();
  void report_when_spaced();
  resources room() const;
  classad::ad offer_ad() const;
  classad::ad slot_ad(int number, const resources& share, const request_claim& request) const;

  std::shared_ptr<const machine_settings> settings_;
  process::host& host_;
  /// Below zero while adopted slots hold more than a new configuration gives.
  resources free_;
  /// What adopted slots hold under ids that the new configuration does not know.
  allotments strays_;
  std::map<claim_id, carved> slots_;
  std::set<int> spare_numbers_;
  /// `slots` is empty but between `inherit` and `start`, and after `hand_over`.
  estate estate_;
  process::lasting_host* inherited_host_ = nullptr;

  /// The node is on its way to stop.
  bool closed_ = false;
  time_point unclaimed_since_;
  std::optional<requester> emptying_;
  std::optional<requester> stopping_;
  std::optional<requester> handing_over_;

  std::int64_t started_ = 0;
  /// When the partitionable slot's state last changed.
  std::int64_t entered_state_ = 0;
  double total_load_ = 0;
  double jobs_load_ = 0;
  time_point next_measurement_;
  std::uint64_t reports_ = 0;
  time_point reported_at_ = time_point::min();
  /// Empty while the next report must be complete.
  std::optional<classad::ad> reported_offer_;
  /// The slots that have changed since the last report, and those of its slots that have closed.
  std::set<claim_id> changed_;
  std::vector<claim_id> gone_;
  std::vector<claim_id> settled_;
  bool report_queued_ = false;
};

}  // namespace troupe::actors::execute
