#include "actors/manager/negotiator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::manager {

negotiator_settings::negotiator_settings(const config::settings& knobs, const node_identity& node)
    : collector(node.collector),
      interval(std::chrono::seconds(knobs.integer("NEGOTIATOR_INTERVAL", 1, 1'000'000))),
      order{knobs.expression("NEGOTIATOR_PRE_JOB_RANK").value_or(0),
            knobs.expression("NEGOTIATOR_POST_JOB_RANK").value_or(0)},
      log_each_match(to_upper(knobs.string("NEGOTIATOR_DEBUG")).find("D_FULLDEBUG") != std::string::npos) {}

void negotiator::start() {
  root_group_ = world().spawn("group/<none>", std::make_unique<group>());
  wake();
}

bool negotiator::receive(const message& content) {
  return dispatch(content, this, &negotiator::on_demand, &negotiator::on_offer, &negotiator::on_declined,
                  &negotiator::on_group);
}

void negotiator::wake() {
  if (now() >= next_watch_) {
    send(settings_.collector, watch_offers{});  // A collector that has restarted no longer knows us.
    next_watch_ = now() + report_interval;
  }
  world().wake_at(next_watch_);
  if (waiting_.empty()) return;
  if (now() >= next_cycle_) {
    request_cycle();
  } else {
    world().wake_at(next_cycle_);
  }
}

void negotiator::on_demand(submitter_demand& demand) {
  if (demand.requests.empty()) {
    waiting_.erase(sender());
  } else {
    waiting_.insert(sender());
  }
  send(root_group_, claimant{sender(), std::move(demand)});
  request_cycle();
}

void negotiator::on_offer(const offer_changed& change) {
  offers_.update(change);
  if (change.offer && resources_of(*change.offer).cpus > 0) request_cycle();
}

void negotiator::on_declined(const grants_declined& declined) {
  for (const grant& each : declined.grants) offers_.withdraw(each);
  request_cycle();
}

void negotiator::request_cycle() {
  if (waiting_.empty()) return;
  cycle_wanted_ = cycle_running_;
  if (!std::exchange(cycle_running_, true)) send(root_group_, poll_group{});
}

void negotiator::on_group(group_demand& demand) {
  if (demand.claimants.empty() && !cycle_wanted_) waiting_.clear();  // They have stopped reporting.
  drop_narrow_requests(demand.claimants);
  negotiate(demand.claimants);
  cycle_running_ = false;
  next_cycle_ = now() + settings_.interval;
  if (!waiting_.empty()) world().wake_at(next_cycle_);
  if (std::exchange(cycle_wanted_, false)) request_cycle();
}

/// A request that lacks an attribute which some machine reads may stand for jobs that this machine tells
/// apart.
void negotiator::drop_narrow_requests(std::vector<claimant>& claimants) const {
  std::erase_if(claimants, [&](const claimant& each) {
    if (std::ranges::includes(each.demand.attributes, offers_.job_attributes())) return false;
    send(each.submitter, widen_requests{offers_.job_attributes()});
    return true;
  });
}

void negotiator::negotiate(const std::vector<claimant>& claimants) {
  const std::vector<offer> open = offers_.open_offers(now());
  const std::vector<match> matches = run_cycle(open, claimants, settings_.order, unix_time());
  if (matches.empty()) return;

  std::map<std::size_t, std::vector<grant>> awards;
  for (const match& each : matches) {
    const grant granted{world().random(), each.request, open[each.offer].machine, each.share.cpus};
    offers_.reserve(granted, each.share, now());
    awards[each.claimant].push_back(granted);
    if (!settings_.log_each_match) continue;
    world().log(fmt::format("Matched {} with {} for {} CPUs and {} MiB", claimants[each.claimant].demand.name,
                            open[each.offer].ad.string(attr::name).value_or(""), each.share.cpus,
                            each.share.memory_mib));
  }
  for (auto& [index, grants] : awards)
    send(root_group_, award{claimants[index].submitter, std::move(grants)});
  world().log(fmt::format("Cycle: {} matches for {} of {} submitters on {} machines with room",
                          matches.size(), awards.size(), claimants.size(), open.size()));
}

}  // namespace troupe::actors::manager
