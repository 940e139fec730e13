#include "actors/queue/claim/submitter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/claim/shadow.hpp"

namespace troupe::actors::queue {

namespace {

constexpr std::chrono::seconds first_pause{1};
constexpr std::chrono::seconds longest_pause{60};
/// While jobs start one after another, the negotiator's counts are brought down this often.
constexpr std::chrono::seconds count_lag{1};

/// A new match takes milliseconds, so a claim is not spent on a job that would leave much of it unused.
bool fills(const resources& share, const resources& slot) {
  constexpr std::int64_t negligible_mib = 256;
  return share.cpus == slot.cpus &&
         slot.memory_mib - share.memory_mib <= std::max(share.memory_mib, negligible_mib);
}

}  // namespace

submitter_key submitter_of(const job& row) {
  const std::string& owner = row.cluster->owner;
  return {owner, row.ad.string(attr::accounting_group, nullptr, /*now=*/0).value_or(owner),
          runs_beside_server(row.ad)};
}

bool submitter::receive(const message& content) {
  return dispatch(content, this, &submitter::on_want_job, &submitter::on_changes, &submitter::on_send_demand,
                  &submitter::on_grants, &submitter::on_closed, &submitter::on_widen,
                  &submitter::on_recovered, &submitter::on_stop);
}

void submitter::wake() {
  report_now();
}

void submitter::on_changes(const idle_changes& news) {
  for (const auto& [row, runnable] : news.changes) {
    if (runnable) {
      idle_.add(row);
    } else {
      idle_.remove(row);
    }
  }
  report_now();
}

void submitter::on_widen(const widen_requests& wider) {
  idle_.widen(wider.attributes);
  report_now();
}

void submitter::on_grants(const claims_granted& granted) {
  last_grant_ = granted.id;
  grants_declined declined;
  for (const grant& each : granted.grants) {
    if (!open_claim(each)) declined.grants.push_back(each);
  }
  if (!declined.grants.empty()) send(services_->settings.node.negotiator, std::move(declined));
  report_now();
}

bool submitter::open_claim(const grant& granted) {
  const job_request request = idle_.find(granted.request);
  const auto opening = opening_.find(request.id);
  if (stopping_ || request.count <= (opening == opening_.end() ? 0 : opening->second)) return false;
  ++opening_[request.id];
  claims_[granted.claim] = {request.id, granted.cpus, /*opening=*/true};
  world().spawn(fmt::format("shadow/{:x}", granted.claim),
                std::make_unique<shadow>(services_, world().self(), granted.machine,
                                         request_claim{granted.claim, name(), key_.owner,
                                                       services_->settings.uid_domain, request.ad}));
  return true;
}

void submitter::settle_opening(held_claim& claim) {
  if (std::exchange(claim.opening, false) && --opening_[claim.request] == 0) opening_.erase(claim.request);
}

void submitter::on_want_job(const want_job& wanted) {
  held_claim& claim = claims_.at(wanted.claim);
  if (!claim.opening) pauses_.erase(claim.request);
  job_ptr next = stopping_ ? nullptr : pick_job(claim, *wanted.slot);
  settle_opening(claim);
  if (next && idle_.empty()) {
    report_now();
  } else if (next) {
    world().wake_at(now() + count_lag);
  }
  send(sender(), next_job{std::move(next)});
}

job_ptr submitter::pick_job(const held_claim& claim, const classad::ad& slot) {
  // The machine matched this request as a whole, and its Requirements need not hold of the carved part.
  if (claim.opening) {
    if (job_ptr own = idle_.take([&](std::uint64_t id, const classad::ad&) { return id == claim.request; }))
      return own;
  }
  const std::int64_t time = unix_time();
  const resources size = resources_of(slot);
  return idle_.take([&](std::uint64_t id, const classad::ad& request) {
    if (!classad::matches(request, slot, time)) return false;
    if (id == claim.request || key_.beside_server) return true;
    const auto share = share_for(request, slot, time);
    return share && fills(*share, size);
  });
}

void submitter::on_recovered(const claim_recovered& recovered) {
  claims_[recovered.claim] = {.cpus = recovered.cpus};
  report_now();
}

void submitter::on_closed(const claim_closed& closed) {
  auto entry = claims_.extract(closed.claim);
  if (!entry) return;
  settle_opening(entry.mapped());
  if (closed.failed) {
    pause& waiting = pauses_[entry.mapped().request];
    if (waiting.until <= now()) {
      waiting.length = std::clamp<duration>(2 * waiting.length, first_pause, longest_pause);
      waiting.until = now() + waiting.length;
    }
  }
  report_now();
}

void submitter::on_stop(const stop_role&) {
  stopping_ = true;
  report_now();
}

void submitter::report_now() {
  if (!std::exchange(report_queued_, true)) send(world().self(), send_demand{});
}

std::vector<job_request> submitter::unmet_demand() {
  if (stopping_) return {};
  std::erase_if(pauses_, [&](const auto& entry) { return entry.second.until + longest_pause < now(); });
  std::vector<job_request> requests = idle_.demand();
  auto on_their_way = opening_;
  for (job_request& request : requests) {
    if (const auto found = on_their_way.find(request.id); found != on_their_way.end()) {
      const std::int64_t covered = std::min(request.count, found->second);
      request.count -= covered;
      found->second -= covered;
    }
    if (const auto paused = pauses_.find(request.id);
        paused != pauses_.end() && paused->second.until > now()) {
      request.count = 0;
      world().wake_at(paused->second.until);
    }
  }
  std::erase_if(requests, [](const job_request& request) { return request.count == 0; });
  return requests;
}

void submitter::on_send_demand(const send_demand&) {
  report_queued_ = false;
  if (!idle_.empty() || !claims_.empty()) world().wake_at(now() + report_interval);
  std::vector<job_request> requests = unmet_demand();
  if (key_.beside_server) {
    for (job_request& request : requests) {
      for (; request.count > 0 && claims_.size() < most_local_jobs; --request.count) {
        open_claim({world().random(), request.id, local(names::local_machine)});
      }
    }
    return;
  }
  submitter_demand demand{name(), std::move(requests), idle_.attributes(), 0, last_grant_};
  for (const auto& [id, claim] : claims_) demand.claimed_cpus += claim.cpus;
  send(services_->settings.node.negotiator, std::move(demand));
}

}  // namespace troupe::actors::queue
