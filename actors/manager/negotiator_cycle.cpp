#include <fmt/format.h>

#include <algorithm>

#include "actors/manager/negotiator.hpp"
#include "actors/protocol/attributes.hpp"

namespace troupe::actors::manager {

void negotiator::request_cycle() {
  // When nobody waits, a cycle can only end recalls and holds, or show its reasoning.
  cycle_wanted_ = !waiting_.empty() || !recalling_.empty() || !carried_.holds.empty() || settings_.full_debug;
  begin_survey();
}

void negotiator::begin_survey() {
  if (survey_ || (!cycle_wanted_ && questions_.empty())) return;
  const std::optional<time_point> closed = gate_.closed_until(now());
  if (closed && cycle_wanted_) world().wake_at(*closed);
  const bool for_cycle = cycle_wanted_ && roll_loaded_ && !closed;
  if (!for_cycle && questions_.empty()) return;
  if (for_cycle) cycle_wanted_ = false;

  survey_ = {for_cycle, occupied_.size(), offers_.job_attributes().size(), offers_.offers(now())};
  const message poll = poll_group{offers_.job_attributes()};
  for (const shares::group_id id : occupied_) send(groups_.at(id).where, poll);
  if (occupied_.empty()) find_priorities();
}

void negotiator::on_group(group_demand& demand) {
  std::ranges::move(demand.submitters, std::back_inserter(survey_->submitters));
  for (const address& submitter : demand.regrouping) gate_.await(submitter, now() + cycle_gate::patience);
  if (!demand.regrouping.empty() && std::exchange(survey_->for_cycle, false)) cycle_wanted_ = true;
  if (--survey_->groups_to_hear == 0) find_priorities();
}

void negotiator::find_priorities() {
  find_standings question;
  for (const shares::submitter& each : survey_->submitters) question.names.push_back(each.name);
  send(local(names::accountant), std::move(question));
}

void negotiator::on_standings(const standings_found& found) {
  survey done = std::move(*survey_);
  survey_.reset();
  shares::snapshot pool{std::move(done.offers), std::move(done.submitters), carried_, unix_time()};
  for (std::size_t index = 0; index < pool.submitters.size(); ++index) {
    shares::submitter& each = pool.submitters[index];
    each.priority = found.standings[index].priority;
    each.floor = found.standings[index].floor;
    each.ceiling = found.standings[index].ceiling;
  }
  for (const envelope& question : std::exchange(questions_, {})) answer_question(question, pool);

  // A machine that came meanwhile may read what the requests leave out.
  if (done.for_cycle && done.attributes != offers_.job_attributes().size()) {
    cycle_wanted_ = true;
  } else if (done.for_cycle) {
    negotiate(pool);
  }
  begin_survey();
}

void negotiator::negotiate(const shares::snapshot& pool) {
  shares::outcome decided = shares::run_cycle(*settings_.rules, pool, settings_.full_debug);
  hand_out(pool, decided);
  preempt(pool, decided);
  log_cycle(pool, decided);
  carried_ = std::move(decided.carried);
  next_cycle_ = now() + settings_.interval;
  if (!waiting_.empty()) world().wake_at(next_cycle_);
}

void negotiator::hand_out(const shares::snapshot& pool, const shares::outcome& decided) {
  std::map<std::size_t, award> awards;
  for (const shares::match& each : decided.matches) {
    const auto [cpus, memory, disk] = each.share;
    const address& machine = pool.offers[each.offer].machine;
    const grant granted{world().random(), each.request, machine, cpus, memory, disk, each.limits};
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
