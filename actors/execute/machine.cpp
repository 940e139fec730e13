#include "actors/execute/machine.hpp"

#include <fmt/format.h>

#include "actors/protocol/gateway_messages.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::execute {

void machine::start() {
  started_ = entered_state_ = unix_time();
  unclaimed_since_ = now();
  if (const auto fault = settings_->ad->string("GPUsDiscoveryError"))
    world().log("WARNING: offering no GPUs, since gpu_discovery failed: " + *fault);
  adopt_slots();
  if (settings_->collector && !settings_->launch.containers.runtime.empty())
    world().spawn("container-trial", std::make_unique<container_trial>(world().self(), settings_, host_));
  wake();
}

bool machine::receive(const message& content) {
  // The next process answers whoever asks again.
  if (handing_over_) {
    dispatch(content, this, &machine::on_slot_left, &machine::on_slot_closed);
    return true;
  }
  return dispatch(content, this, &machine::on_claim, &machine::on_slot_closed, &machine::on_send_report,
                  &machine::on_slot_changed, &machine::on_resume, &machine::on_preempt, &machine::on_resend,
                  &machine::on_peer_up, &machine::on_peer_down, &machine::on_set_aside, &machine::on_order,
                  &machine::on_empty, &machine::on_stop, &machine::on_hand_over, &machine::on_peek,
                  &machine::on_terminal, &machine::on_tried);
}

/// Empty while it takes claims.
std::string machine::cause_of_refusals() const {
  if (closed_) return "the machine is stopping";
  if (estate_.draining) return "the machine is draining";
  return now() < estate_.aside_until ? "the machine is set aside" : "";
}

void machine::on_claim(const request_claim& request) {
  const auto refuse = [&](std::string cause) { send(sender(), claim_ended{std::move(cause)}); };
  if (!settings_->collector && sender().node != world().self().node)
    return refuse("the local machine serves its own node only");
  if (const auto known = slots_.find(request.claim); known != slots_.end()) {
    if (known->second.holder != sender().node) refuse("another node holds the claim");
    return;
  }
  if (settings_->collector) settled_.push_back(request.claim);
  report_soon();

  if (std::string cause = cause_of_refusals(); !cause.empty()) return refuse(std::move(cause));
  const classad::ad offer = offer_ad();
  auto portion = settings_->collector ? portion_for(request, offer) : settings_->total;
  if (!portion) return refuse("the machine has no room for the job");
  if (!classad::matches(*request.request, offer, unix_time()))
    return refuse("the job and the machine do not meet each other's requirements");

  slot_state state{.claim = request.claim,
                   .number = take_slot_number(),
                   .shadow = sender(),
                   .opened = now(),
                   .lease = lease(now())};
  try {
    state.account = job_account(request, settings_->launch);
  } catch (const input_error& fault) {
    spare_numbers_.insert(state.number);
    return refuse(fault.what());
  }
  state.ad = slot_ad(state.number, *portion, request);
  open_slot(std::move(state), nullptr);
}

/// The devices are those of the grant, if it names any.
std::optional<resources> machine::portion_for(const request_claim& request, classad::ad offer) const {
  if (!request.named.empty()) {
    allotments granted = free_allotments(offer);
    for (allotment& each : granted) {
      if (!each.id.empty())
        each.count = std::min(each.count, allotted(request.named, each.resource, each.id));
    }
    set_free_allotments(offer, granted);
  }
  return share_for(*request.request, offer, unix_time());
}

void machine::open_slot(slot_state state, process::lasting_host* adopting_from) {
  if (settings_->collector) {
    const resources held = capacity_of(state.ad);
    free_ -= held;
    settings_->stock.count_strays(strays_, held.named, 1);
    changed_.insert(state.claim);
  }
  carved& entry = slots_[state.claim] = {{}, state.number, state.shadow.node, state.ad, state.activity};
  // A new name, so that nothing meant for the slot of the process before reaches this one.
  std::string name = fmt::format("slot/{:x}", adopting_from ? world().random() : state.claim);
  entry.where = world().spawn(std::move(name), std::make_unique<slot>(std::move(state), world().self(),
                                                                      settings_, host_, adopting_from));
}

void machine::on_resume(const resume_claim& request) {
  if (request.shadow.node != sender().node) return;
  const auto found = slots_.find(request.claim);
  if (found != slots_.end() && found->second.holder == sender().node) {
    send(found->second.where, request);
  } else {
    send(request.shadow, claim_ended{"the machine no longer has the claim"});
  }
}

void machine::on_peek(const peek_output& question) {
  const auto found = slots_.find(question.claim);
  if (found == slots_.end() || found->second.holder != sender().node)
    return answer(asker(), refusal{refusal::kind::not_found, "the machine no longer has the claim"});
  send(found->second.where, relayed_peek{question, asker()});
}

void machine::on_terminal(terminal_request& request) {
  const auto found = slots_.find(request.claim);
  if (found == slots_.end() || found->second.holder != sender().node)
    return answer(asker(), refusal{refusal::kind::not_found, "the machine no longer has the claim"});
  send(found->second.where, relayed_terminal{std::move(request), asker()});
}

void machine::on_preempt(const preempt_claim& order) {
  if (const auto found = slots_.find(order.claim); found != slots_.end())
    send(found->second.where, evict_job{pace::graceful, order.cause});
}

void machine::on_slot_closed(const slot_closed& closed) {
  const carved gone = std::move(slots_.extract(closed.claim).mapped());
  spare_numbers_.insert(gone.number);
  if (settings_->collector) {
    const resources held = capacity_of(gone.ad);
    free_ += held;
    settings_->stock.count_strays(strays_, held.named, -1);
    changed_.erase(closed.claim);
    if (gone.reported) gone_.push_back(closed.claim);
    report_soon();
  }
  unclaimed_since_ = now();
  leave_if_unwanted();
  check_emptied();
}

void machine::on_set_aside(const set_aside& order) {
  world().log(fmt::format("Taking no new claims for {} minutes: {}", order.length / std::chrono::minutes(1),
                          order.cause));
  estate_.aside_until = now() + std::min<duration>(order.length, std::chrono::hours(1));
  estate_.aside_cause = order.cause;
  report_soon();
}

/// The lowest that is free, so that names stay short.
int machine::take_slot_number() {
  if (spare_numbers_.empty()) return static_cast<int>(slots_.size()) + 1;
  return spare_numbers_.extract(spare_numbers_.begin()).value();
}

}  // namespace troupe::actors::execute
