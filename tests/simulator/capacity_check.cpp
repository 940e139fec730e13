#include "tests/simulator/capacity_check.hpp"

#include <algorithm>
#include <ranges>

#include "actors/manager/messages.hpp"

namespace troupe::testing::simulator {

void capacity_check::on_message(const actors::envelope& mail) {
  namespace manager = actors::manager;
  const actors::message& content = mail.content;
  if (mail.from.name != actors::names::negotiator) {
    if (content.get<manager::roll_loaded>()) ++era_;
  } else if (content.get<manager::poll_group>()) {
    ++polls_;
  } else if (const auto* decided = content.get<manager::group_awards>()) {
    for (const auto& [submitter, given] : decided->awards) {
      for (const actors::grant& each : given.grants)
        counted_.emplace(each.claim, counted_claim{era_, polls_, true});
    }
  } else if (const auto* report = content.get<manager::member_report>()) {
    if (report->demand.complete && report->demand.number == 0) ++era_;
    for (const auto& claim : report->weighed) counted_.emplace(claim.id, counted_claim{era_, polls_ + 1});
  } else if (const auto* found = content.get<manager::slots_found>()) {
    for (const auto& claim : found->claims) counted_.emplace(claim.id, counted_claim{era_, polls_ + 1});
  } else if (const auto* gone = content.get<manager::slots_vanished>(); gone && !gone->ended) {
    ++era_;
  }
}

std::int64_t capacity_check::most_granted(
    const std::vector<std::pair<actors::claim_id, std::int64_t>>& running) const {
  std::int64_t most = 0;
  for (const auto& [newest, own] : running) {
    const auto first = counted_.lower_bound(newest);
    if (first == counted_.end() || first->first != newest || !first->second.was_granted) continue;
    const auto was_known = [grant = first->second](const auto& entry) {
      return entry.second.era == grant.era && entry.second.since <= grant.since;
    };
    std::int64_t in_use = 0;
    for (const auto& [claim, amount] : running) {
      const auto [from, to] = counted_.equal_range(claim);
      if (std::any_of(from, to, was_known)) in_use += amount;
    }
    most = std::max(most, in_use);
  }
  return most;
}

void capacity_check::check_machine(const member& machine) {
  std::int64_t cpus = 0;
  std::int64_t memory_mib = 0;
  std::set<std::string> ports;
  for (const auto& [id, job] : ledger_.jobs) {
    const classad::ad& ad = job.row.ad;
    if (job.runs_on != &machine || actors::queue::runs_beside_server(ad)) continue;
    cpus += ad.integer("RequestCpus").value();
    memory_mib += ad.integer("RequestMemory").value();
    if (const auto port = ad.string("AssignedPorts"); port && !ports.insert(*port).second)
      scene_.violate("resources", "two jobs on {} have the port {}", machine.name(), *port);
  }
  if (cpus > machine.cpus || memory_mib > machine.memory_mib)
    scene_.violate("resources", "the jobs on {} have {} CPUs and {} MiB", machine.name(), cpus, memory_mib);
}

void capacity_check::on_started(const known_job& started) {
  check_machine(*started.runs_on);
  int of_server = 0;
  std::vector<std::pair<actors::claim_id, std::int64_t>> in_group;
  std::vector<std::pair<actors::claim_id, std::int64_t>> licensed;
  for (const auto& [id, job] : ledger_.jobs) {
    const classad::ad& ad = job.row.ad;
    if (!job.runs_on || job.may_be_abandoned || actors::queue::runs_beside_server(ad)) continue;
    if (job.server == started.server) ++of_server;
    if (ad.string("AcctGroup") == capped_group)
      in_group.emplace_back(job.claim, ad.integer("RequestCpus").value());
    if (ad.contains("ConcurrencyLimits")) licensed.emplace_back(job.claim, 1);
  }
  if (scene_.most_running && of_server > *scene_.most_running)
    scene_.violate("limit", "{} runs {} jobs, past MAX_JOBS_RUNNING", started.server->name(), of_server);
  if (const std::int64_t used = most_granted(in_group); used > scene_.quota)
    scene_.violate("quota", "{} runs on {} CPUs, with a quota of {}", capped_group, used, scene_.quota);
  if (const std::int64_t used = most_granted(licensed); used > scene_.licences)
    scene_.violate("limit", "{} jobs run on {} licence(s)", used, scene_.licences);
}

}  // namespace troupe::testing::simulator
