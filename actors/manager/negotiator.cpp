#include "actors/manager/negotiator.hpp"

#include <algorithm>

#include "actors/manager/group.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::manager {

negotiator_settings::negotiator_settings(const config::settings& knobs, const node_identity& node)
    : collector(node.collector),
      interval(std::chrono::seconds(knobs.integer("NEGOTIATOR_INTERVAL", 1, 1'000'000))),
      rules(std::make_shared<const shares::policy>(knobs)),
      full_debug(to_upper(knobs.string("NEGOTIATOR_DEBUG")).find("D_FULLDEBUG") != std::string::npos) {}

void negotiator::start() {
  for (const std::string& warning : settings_.rules->warnings) world().log("WARNING: " + warning);
  wake();
}

bool negotiator::receive(const message& content) {
  if (content.get<explain_job>() || content.get<find_quotas>()) {
    questions_.push_back(mail());
    begin_survey();
    return true;
  }
  return dispatch(content, this, &negotiator::on_demand, &negotiator::on_offer, &negotiator::on_status,
                  &negotiator::on_group, &negotiator::on_standings, &negotiator::on_declined,
                  &negotiator::on_standings_changed, &negotiator::on_roll, &negotiator::on_peer_up,
                  &negotiator::on_peer_down, &negotiator::on_count_cycles);
}

void negotiator::wake() {
  if (now() >= next_housekeeping_) keep_house();
  world().wake_at(next_housekeeping_);
  if (!waiting_.empty() && now() >= next_cycle_) cycle_wanted_ = true;
  if (!waiting_.empty() && now() < next_cycle_) world().wake_at(next_cycle_);
  begin_survey();
}

/// Repeats what may have been lost, and forgets those who have fallen silent.
void negotiator::keep_house() {
  next_housekeeping_ = now() + report_interval;
  send(settings_.collector, watch_offers{});
  for (const auto& [claim, order] : evictions_) send(order.first, order.second);

  const time_point oldest = now() - 3 * report_interval;
  for (const address& machine : offers_.silent_machines(oldest)) on_offer({machine});
  std::erase_if(reporters_, [&](const auto& entry) {
    if (entry.second.heard >= oldest) return false;
    pass_on(entry.first, {.name = entry.second.name, .complete = true});
    send(local(names::accountant), roll_changed{entry.first, /*present=*/false});
    return true;
  });
}

/// Their running jobs count against quotas and limits, and only they can say which those are.
void negotiator::on_roll(const roll_loaded& roll) {
  roll_loaded_ = true;
  for (const address& submitter : roll.submitters) {
    send(submitter, resend_demand{});
    gate_.await(submitter, now() + cycle_gate::roll_call);
  }
  for (const envelope& early : std::exchange(early_reports_, {})) deliver(early);
}

void negotiator::on_demand(submitter_demand& demand) {
  if (!roll_loaded_) return early_reports_.push_back(mail());
  const auto known = reporters_.find(sender());
  const bool was_known = known != reporters_.end();
  if (!demand.complete && !(was_known && known->second.number == demand.number - 1)) {
    send(sender(), resend_demand{});
    gate_.heard(sender(), demand.commands, now());
    return gate_.await(sender(), now() + cycle_gate::patience);
  }
  gate_.heard(sender(), demand.commands, now());
  const bool present = !demand.complete || !demand.requests.empty() || !demand.opened.empty();
  if (present) reporters_[sender()] = {demand.name, demand.number, now()};
  if (!present) reporters_.erase(sender());
  if (present != was_known) send(local(names::accountant), roll_changed{sender(), present});
  if (present || was_known) return pass_on(sender(), std::move(demand));
  // It may still be answering a grant, but a group that has no submitters need not hear of it.
  if (occupied_.contains(settings_.rules->groups.place(demand.name))) pass_on(sender(), std::move(demand));
  begin_survey();
}

void negotiator::pass_on(const address& submitter, submitter_demand demand) {
  if (demand.requests.empty()) {
    waiting_.erase(submitter);
  } else {
    waiting_.insert(submitter);
  }
  member_report report{submitter};
  for (const grant& claim : std::exchange(demand.opened, {})) report.weighed.push_back(offers_.weigh(claim));
  const std::set<claim_id>& carved = offers_.carved_for(demand.name);
  if (demand.complete) {
    report.still_carved.assign(carved.begin(), carved.end());
  } else {
    std::ranges::copy_if(demand.closed, std::back_inserter(report.still_carved),
                         [&](claim_id claim) { return carved.contains(claim); });
    std::ranges::sort(report.still_carved);
  }
  const shares::group_id id = settings_.rules->groups.place(demand.name);
  report.demand = std::move(demand);
  tell_group(id, std::move(report));
}

void negotiator::tell_group(shares::group_id id, message content) {
  const auto [entry, is_new] = groups_.try_emplace(id);
  if (is_new) {
    entry->second.where =
        world().spawn("group/" + settings_.rules->groups[id].name, std::make_unique<group>(id));
  }
  ++entry->second.told;
  occupied_.insert(id);
  send(entry->second.where, std::move(content));
}

void negotiator::on_status(const group_status& status) {
  if (!status.has_submitters && status.handled == groups_.at(status.group).told)
    occupied_.erase(status.group);
  if (status.changed) request_cycle();
}

void negotiator::on_offer(const offer_changed& change) {
  offer_book::news found = offers_.update(change, now());
  const auto tell = [&](offer_book::losses& lost, bool ended) {
    for (auto& [submitter, claims] : lost) {
      const shares::group_id id = settings_.rules->groups.place(submitter);
      if (occupied_.contains(id)) tell_group(id, slots_vanished{std::move(claims), ended});
    }
  };
  tell(found.ended, true);
  tell(found.out_of_sight, false);
  for (auto& [submitter, claims] : found.sighted)
    tell_group(settings_.rules->groups.place(submitter), slots_found{submitter, std::move(claims)});
  if (found.matters) request_cycle();
}

void negotiator::on_declined(const grants_declined& declined) {
  for (const grant& each : declined.grants) offers_.withdraw(each);
  request_cycle();
}

void negotiator::on_peer_up(const peer_up& peer) {
  if (peer.roles.contains(role::collector)) send(settings_.collector, watch_offers{});
}

/// Its jobs run on and keep counting, but nothing is granted to a server that cannot hear of it.
void negotiator::on_peer_down(const peer_down& peer) {
  for (auto entry = reporters_.lower_bound({peer.node});
       entry != reporters_.end() && entry->first.node == peer.node; ++entry) {
    entry->second.number.reset();
    pass_on(entry->first, {.name = entry->second.name});
  }
}

}  // namespace troupe::actors::manager
