#include <fmt/format.h>

#include "actors/execute/machine.hpp"
#include "actors/protocol/attributes.hpp"
#include "actors/protocol/wire_values.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/text.hpp"

// What a machine does when an admin drains or vacates it, and when its node stops or restarts.
namespace troupe::actors::execute {

void machine::on_order(const machine_order& relayed) {
  const node_order& order = relayed.order;
  order_answer result;
  if (order.what == node_order::kind::drain) result.refused = start_drain(order);
  if (order.what == node_order::kind::cancel_drain) result.refused = cancel_drain();
  if (order.what == node_order::kind::vacate) result.refused = vacate(order);
  answer(relayed.asked_by, std::move(result));
}

std::string machine::start_drain(const node_order& order) {
  const std::string reason = order.reason.empty() ? "by " + order.by : order.reason;
  world().log("Draining: " + reason);
  estate_.draining = {reason, order.resume_on_completion, unix_time()};
  entered_state_ = unix_time();
  tell_slots(evict_job{order.how, "The machine is draining: " + reason, /*for_drain=*/true});
  report_soon();
  check_emptied();
  return "";
}

std::string machine::cancel_drain() {
  if (!estate_.draining) return fmt::format("{} is not draining", settings_->name);
  world().log("No longer draining");
  estate_.draining.reset();
  entered_state_ = unix_time();
  tell_slots(evict_job{pace::peaceful, "", /*for_drain=*/true});
  report_soon();
  return "";
}

std::string machine::vacate(const node_order& order) {
  bool found = order.slot.empty();
  for (const auto& [claim, each] : slots_) {
    if (!order.slot.empty() && !iequals(each.ad.evaluate(attr::name).text(), order.slot)) continue;
    send(each.where, evict_job{order.how, "The slot was vacated by " + order.by});
    found = true;
  }
  return found ? "" : fmt::format("the machine has no slot {}", order.slot);
}

void machine::on_empty(const empty_machine& order) {
  closed_ = true;
  emptying_ = asker();
  tell_slots(evict_job{order.how, "The machine is stopping"});
  report_soon();
  check_emptied();
}

void machine::on_stop(const stop_role&) {
  closed_ = true;
  stopping_ = asker();
  tell_slots(stop_role{});
  report_soon();
  check_emptied();
}

void machine::on_hand_over(const hand_over& order) {
  handing_over_ = asker();
  tell_slots(order);
  check_emptied();
}

void machine::on_slot_left(slot_left& left) {
  slots_.erase(left.state.claim);
  changed_.erase(left.state.claim);
  estate_.slots.push_back(std::move(left.state));
  check_emptied();
}

void machine::inherit(std::string_view state, process::lasting_host& host) {
  estate_ = decode<estate>(state);
  inherited_host_ = &host;
}

void machine::adopt_slots() {
  std::ranges::sort(estate_.slots, {}, &slot_state::number);
  int next_number = 1;
  for (slot_state& state : std::exchange(estate_.slots, {})) {
    for (; next_number < state.number; ++next_number) spare_numbers_.insert(next_number);
    ++next_number;
    state.ad.set_parent(settings_->ad);
    const claim_id claim = state.claim;
    const bool may_go_on = settings_->stock.is_online(all_allotments(state.ad));
    open_slot(std::move(state), inherited_host_);
    if (!may_go_on) send(slots_.at(claim).where, evict_job{pace::peaceful});
  }
  if (!slots_.empty()) world().log(fmt::format("Adopted {} slots from the process before", slots_.size()));
  check_emptied();
}

void machine::tell_slots(const message& content) const {
  for (const auto& [claim, each] : slots_) send(each.where, content);
}

void machine::leave_if_unwanted() {
  if (settings_->noclaim_shutdown == duration{} || !slots_.empty() || closed_ || handing_over_) return;
  const time_point due = unclaimed_since_ + settings_->noclaim_shutdown;
  if (now() < due) return world().wake_at(due);
  closed_ = true;
  send(local(names::node), stop_node{"the machine has had no claim for STARTD_NOCLAIM_SHUTDOWN seconds"});
}

void machine::check_emptied() {
  if (!slots_.empty()) return;
  if (handing_over_) return answer(*handing_over_, handed_over{encode(estate_)});
  if (estate_.draining && estate_.draining->resume_on_completion) cancel_drain();
  if (emptying_) answer(*std::exchange(emptying_, std::nullopt), machine_emptied{});
  if (stopping_) answer(*std::exchange(stopping_, std::nullopt), role_stopped{});
}

}  // namespace troupe::actors::execute
