#include <fmt/format.h>

#include <algorithm>

#include "actors/manager/negotiator.hpp"
#include "actors/protocol/attributes.hpp"

namespace troupe::actors::manager {

void negotiator::request_cycle() {
  // When nobody waits, a cycle can only end recalls and holds, or show its reasoning.
  cycle_wanted_ =
      !waiting_.empty() || !recalling_.empty() || !pool_.carried.holds.empty() || settings_.full_debug;
  begin_survey();
}

void negotiator::begin_survey() {
  if (survey_ || (!cycle_wanted_ && questions_.empty())) return;
  const std::optional<time_point> closed = gate_.closed_until(now());
  if (closed && cycle_wanted_) world().wake_at(*closed);
  const bool for_cycle = cycle_wanted_ && roll_loaded_ && !closed;
  if (!for_cycle && questions_.empty()) return;
  if (for_cycle) cycle_wanted_ = false;

  pool_.now = unix_time();
  survey_ = {for_cycle, occupied_.size(), offers_.job_attributes().size(), offers_.list(pool_, now())};
  std::erase_if(claims_, [&](const auto& group) { return !occupied_.contains(group.first); });
  const message poll = poll_group{offers_.job_attributes()};
  for (const shares::group_id id : occupied_) send(groups_.at(id).where, poll);
  if (occupied_.empty()) find_priorities();
}

void negotiator::on_group(group_demand& demand) {
  std::map<address, shares::claim_set>& holders = claims_[demand.group];
  std::map<address, shares::claim_set> before = std::exchange(holders, {});
  for (std::size_t index = 0; index < demand.submitters.size(); ++index) {
    shares::submitter& each = pool_.submitters.emplace_back(std::move(demand.submitters[index]));
    claim_changes& changes = demand.claims[index];
    if (!changes.afresh) each.claims = std::move(before.at(each.where));
    for (const shares::held_claim& claim : changes.removed) each.claims.remove(claim);
    for (shares::held_claim& claim : changes.added) each.claims.add(std::move(claim));
    holders.emplace_hint(holders.end(), each.where, each.claims);
  }
  for (const address& submitter : demand.regrouping) gate_.await(submitter, now() + cycle_gate::patience);
  if (!demand.regrouping.empty() && std::exchange(survey_->for_cycle, false)) cycle_wanted_ = true;
  if (--survey_->groups_to_hear == 0) find_priorities();
}

void negotiator::find_priorities() {
  find_standings question;
  for (const shares::submitter& each : pool_.submitters) question.names.push_back(each.name);
  send(local(names::accountant), std::move(question));
}

void negotiator::on_standings(const standings_found& found) {
  const survey done = *std::exchange(survey_, std::nullopt);
  pool_.now = unix_time();
  for (std::size_t index = 0; index < pool_.submitters.size(); ++index) {
    shares::submitter& each = pool_.submitters[index];
    each.priority = found.standings[index].priority;
    each.floor = found.standings[index].floor;
    each.ceiling = found.standings[index].ceiling;
  }
  answer_questions();

  // A machine that came meanwhile may read what the requests leave out.
  if (done.for_cycle && done.attributes != offers_.job_attributes().size()) {
    cycle_wanted_ = true;
  } else if (done.for_cycle) {
    negotiate(done.machines_visited);
  }
  pool_.submitters.clear();  // Or the next change to a set of claims would copy it.
  begin_survey();
}

void negotiator::negotiate(std::size_t machines_listed) {
  const time_point began = now();
  shares::outcome decided = shares::run_cycle(*settings_.rules, pool_, settings_.full_debug);
  hand_out(pool_, decided);
  preempt(pool_, decided);
  log_cycle(pool_, decided);
  count_cycle(decided, now() - began);
  gate_.rest_after(std::max(machines_listed, decided.work.machines_visited), decided.work.claims_visited,
                   now());
  pool_.carried = std::move(decided.carried);
  next_cycle_ = now() + settings_.interval;
  if (!waiting_.empty()) world().wake_at(next_cycle_);
}

void negotiator::count_cycle(const shares::outcome& decided, duration taken) {
  ++counted_.cycles;
  counted_.seconds += std::chrono::duration<double>(taken).count();
  counted_.matches += decided.matches.size();
  counted_.preemptions += decided.preemptions.size();
  counted_.groups_visited += decided.work.groups_visited;
  counted_.groups_skipped += settings_.rules->groups.size() - decided.work.groups_visited;
}

void negotiator::hand_out(const shares::snapshot& pool, const shares::outcome& decided) {
  std::map<std::size_t, award> awards;
  for (const shares::match& each : decided.matches) {
    const auto& [cpus, memory, disk, named] = each.share;
    const address& machine = pool.offers[each.offer].machine;
    const grant granted{world().random(), each.request, machine, cpus, memory, disk, each.limits, named};
    offers_.reserve(granted, now());
    award& given = awards[each.submitter];
    given.grants.push_back(granted);
    given.weighed.push_back({granted.claim, machine, each.share, each.weight, each.limits});
  }
  for (const shares::recall& each : decided.recalls) awards[each.submitter].recalls.push_back(each.claim);

  std::map<shares::group_id, group_awards> by_group;
  for (const shares::group_id id : std::exchange(recalling_, {})) {
    if (occupied_.contains(id)) by_group.try_emplace(id);
  }
  for (auto& [index, given] : awards) {
    const shares::submitter& receiver = pool.submitters[index];
    const shares::group_id id = settings_.rules->groups.place(receiver.name);
    if (!given.recalls.empty()) recalling_.insert(id);
    given.name = receiver.name;
    by_group[id].awards[receiver.where] = std::move(given);
  }
  for (auto& [id, all] : by_group) tell_group(id, std::move(all));
}

void negotiator::preempt(const shares::snapshot& pool, const shares::outcome& decided) {
  for (const shares::preemption& each : decided.preemptions) {
    const std::string& winner = pool.submitters[each.submitter].name;
    const preempt_claim order{
        each.claim, each.by_rank
                        ? fmt::format("Preempted for a job of {} that the machine ranks higher", winner)
                        : fmt::format("Preempted for {} by PREEMPTION_REQUIREMENTS", winner)};
    send(pool.offers[each.offer].machine, order);
    evictions_[each.claim] = {pool.offers[each.offer].machine, order};
  }
  std::erase_if(evictions_, [&](const auto& entry) {
    return !std::ranges::binary_search(decided.carried.evicted, entry.first);
  });
}

void negotiator::log_cycle(const shares::snapshot& pool, const shares::outcome& decided) {
  for (const std::string& line : decided.log) world().log(line);
  if (settings_.full_debug) {
    for (const shares::match& each : decided.matches) {
      world().log(fmt::format("Matched {} with {} for {} CPUs and {} MiB",
                              pool.submitters[each.submitter].name,
                              pool.offers[each.offer].ad.string(attr::name).value_or(""), each.share.cpus,
                              each.share.memory_mib));
    }
  }
  const auto asking = std::ranges::count_if(
      pool.submitters, [](const shares::submitter& each) { return !each.requests.empty(); });
  if (asking == 0) return;
  world().log(fmt::format("Cycle: submitters={} machines={} matches={} recalls={} preemptions={}", asking,
                          pool.offers.size(), decided.matches.size(), decided.recalls.size(),
                          decided.preemptions.size()));
}

}  // namespace troupe::actors::manager
