#include "actors/queue/claim/submitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "actors/protocol/attributes.hpp"
#include "actors/protocol/demand.hpp"
#include "actors/queue/claim/shadow.hpp"
#include "actors/queue/job/work_limits.hpp"
#include "actors/shares/limits.hpp"

namespace troupe::actors::queue {

namespace {

constexpr std::chrono::seconds first_pause{1};
constexpr std::chrono::seconds longest_pause{60};
/// While jobs start one after another, the negotiator's counts are brought down this often.
constexpr std::chrono::seconds count_lag{1};
/// A report carries every request's ad, and is followed by a pause of several times what those cost to send.
/// Otherwise a user with thousands of distinct requests would fill the link faster than it empties.
constexpr std::chrono::microseconds report_pause_for_a_request{200};
constexpr std::size_t requests_without_pause = 100;

/// A new match takes milliseconds, so a claim is not spent on a job that would leave much of it unused.
bool fills(const resources& share, const resources& slot) {
  constexpr std::int64_t negligible_mib = 256;
  return share.cpus == slot.cpus && share.named == slot.named &&
         slot.memory_mib - share.memory_mib <= std::max(share.memory_mib, negligible_mib);
}

}  // namespace

submitter_key submitter_of(const job& row) {
  const std::string& owner = row.cluster->owner;
  if (runs_beside_server(row.ad)) return {owner, owner, /*beside_server=*/true};
  return {owner, row.ad.string(attr::accounting_group, nullptr, /*now=*/0).value_or(owner)};
}

bool submitter::receive(const message& content) {
  if (!has_news_ && !content.get<idle_changes>()) {
    early_mail_.push_back(mail());
    return true;
  }
  return dispatch(content, this, &submitter::on_want_job, &submitter::on_changes, &submitter::on_send_demand,
                  &submitter::on_grants, &submitter::on_closed, &submitter::on_recalled, &submitter::on_widen,
                  &submitter::on_resend, &submitter::on_peer_up, &submitter::on_stop, &submitter::on_in_use,
                  &submitter::on_room, &submitter::on_check_claim, &submitter::on_retire);
}

void submitter::wake() {
  if (retires_at_ && now() >= *retires_at_)
    return send(local(names::server), submitter_unused{key_, last_command_});
  sort_in_changes();
  open_claims();
  report_now();
}

void submitter::sort_in_changes() {
  if (unsorted_.empty()) return;
  if (now() < next_sorting_) return world().wake_at(next_sorting_);
  const classad::work_meter work;
  for (; !unsorted_.empty() && work.steps() < batch_steps; unsorted_.pop_front()) {
    auto& [row, runnable] = unsorted_.front();
    if (runnable) {
      idle_.add(std::move(row));
    } else {
      idle_.remove(row);
    }
  }
  if (!unsorted_.empty()) world().wake_at(next_sorting_ = now() + rest_after(work.steps()));
}

void submitter::on_changes(idle_changes& news) {
  std::ranges::move(news.changes, std::back_inserter(unsorted_));
  sort_in_changes();
  for (const job_ptr& row : news.resumed) resume_claim_of(*row);
  // Most commands have one part, which the negotiator need not count.
  if (news.command.parts > 1 || (news.command.covers_server && !has_news_)) commands_.push_back(news.command);
  report_now();
  has_news_ = true;
  last_command_ = news.command.id;
  retires_at_.reset();
  for (const envelope& early : std::exchange(early_mail_, {})) deliver(early);
}

/// It counts from now on, though its machine may take a while to answer.
void submitter::resume_claim_of(const job& row) {
  const classad::step_limit limit(attribute_steps);
  const auto provisioned = [&](const classad::name& amount) { return row.ad.integer(amount).value_or(1); };
  const claim_id claim = row.attempt->claim;
  if (budget_) budget_->take(/*is_resumed=*/true);
  claims_[claim].terms = {claim,
                          /*request=*/0,
                          row.attempt->machine,
                          provisioned(attr::cpus_provisioned),
                          provisioned(attr::memory_provisioned),
                          provisioned(attr::disk_provisioned),
                          shares::limits_on(row.ad, {}, unix_time()),
                          recorded_allotments(row.ad)};
  opened_.insert(claim);
}

void submitter::on_recalled(const claims_recalled& recalled) {
  recalled_ = {recalled.claims.begin(), recalled.claims.end()};
}

/// From a shadow whose job only waits for a file system. It is echoed if someone else waits for the slot.
void submitter::on_check_claim(const check_claim& question) {
  if (recalled_.contains(question.claim)) send(sender(), question);
}

void submitter::on_resend(const resend_demand&) {
  next_complete_report_ = now();
  report_now();
}

void submitter::on_peer_up(const peer_up& peer) {
  if (peer.roles.contains(role::negotiator)) on_resend({});
}

void submitter::on_widen(const widen_requests& wider) {
  idle_.widen(wider.attributes);
  report_now();
}

void submitter::on_grants(const claims_granted& granted) {
  last_grant_ = granted.id;
  grants_declined declined;
  for (const grant& each : granted.grants) {
    if (!accept_grant(each)) declined.grants.push_back(each);
  }
  if (!declined.grants.empty()) send(services_->settings.node.negotiator, std::move(declined));
  open_claims();
  report_now();
}

bool submitter::accept_grant(const grant& granted) {
  const job_request request = idle_.find(granted.request);
  const auto opening = opening_.find(request.id);
  if (stopping_ || request.count <= (opening == opening_.end() ? 0 : opening->second)) return false;
  if (budget_ && !budget_->take()) return false;
  ++opening_[request.id];
  claims_[granted.claim] = {granted, /*opening=*/true};
  opened_.insert(granted.claim);
  ramp_.add(granted.claim);
  return true;
}

void submitter::open_claims() {
  grants_declined unneeded;
  while (const std::optional<claim_id> claim = ramp_.next(now())) {
    const grant& terms = claims_.at(*claim).terms;
    if (const job_request request = idle_.find(terms.request); request.count > 0 && !stopping_) {
      classad::ad asked = *request.ad;
      asked.set("TroupeClientMachine", services_->settings.node.host);
      world().spawn(
          fmt::format("shadow/{:x}", *claim),
          std::make_unique<shadow>(services_, world().self(), terms.machine,
                                   request_claim{*claim, name(), key_.owner, services_->settings.uid_domain,
                                                 share(std::move(asked)), terms.named}));
    } else {
      if (!key_.beside_server) unneeded.grants.push_back(terms);
      forget_claim(*claim);
    }
  }
  if (!unneeded.grants.empty()) send(services_->settings.node.negotiator, std::move(unneeded));
  if (const auto when = ramp_.next_chance()) world().wake_at(*when);
}

void submitter::on_in_use(const claim_in_use& used) {
  ramp_.settle(used.claim);
  open_claims();
}

void submitter::settle_opening(held_claim& claim) {
  if (std::exchange(claim.opening, false) && --opening_[claim.terms.request] == 0)
    opening_.erase(claim.terms.request);
}

void submitter::on_want_job(const want_job& wanted) {
  held_claim& claim = claims_.at(wanted.claim);
  if (claim.opening) ramp_.answered(wanted.claim);
  if (!claim.opening) pauses_.erase(claim.terms.request);
  const bool ends = stopping_ || (!claim.opening && recalled_.contains(wanted.claim));
  job_ptr next = ends ? nullptr : pick_job(claim, *wanted.slot);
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
    if (job_ptr own =
            idle_.take([&](std::uint64_t id, const classad::ad&) { return id == claim.terms.request; }))
      return own;
  }
  const std::int64_t time = unix_time();
  const resources size = resources_of(slot);
  // The claim ends for a job that would waste it, or lesser jobs would keep that one waiting for ever.
  bool gives_way = false;
  // It also ends if the search is too costly. The negotiator keeps account of such requests.
  const classad::work_allowance allowance(classad::max_evaluation_steps);
  return idle_.take([&](std::uint64_t id, const classad::ad& request) {
    if (gives_way || allowance.is_used_up() || !classad::matches(request, slot, time)) return false;
    if (key_.beside_server) return true;
    if (shares::limits_on(request, slot, time) != claim.terms.limits) return false;
    if (id == claim.terms.request) return true;
    const auto share = share_for(request, slot, time);
    gives_way = share && !fills(*share, size);
    return share && !gives_way;
  });
}

void submitter::on_closed(const claim_closed& closed) {
  const auto found = claims_.find(closed.claim);
  if (found == claims_.end()) return;
  if (closed.failed) {
    pause& waiting = pauses_[found->second.terms.request];
    if (waiting.until <= now()) {
      waiting.length = std::clamp<duration>(2 * waiting.length, first_pause, longest_pause);
      waiting.until = now() + waiting.length;
    }
  }
  forget_claim(closed.claim);
  open_claims();
}

void submitter::forget_claim(claim_id claim) {
  settle_opening(claims_.extract(claim).mapped());
  ramp_.settle(claim);
  opened_.erase(claim);
  closed_.push_back(claim);
  recalled_.erase(claim);
  if (budget_) {
    for (const address& waiting : budget_->give_back()) send(waiting, claim_room{});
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
  std::vector<job_request> requests = unserved(idle_.demand(), {opening_.begin(), opening_.end()});
  for (job_request& request : requests) {
    if (budget_) request.count = std::min(request.count, budget_->room_for(world().self()));
    if (const auto paused = pauses_.find(request.id);
        paused != pauses_.end() && paused->second.until > now()) {
      request.count = 0;
      world().wake_at(paused->second.until);
    }
  }
  std::erase_if(requests, [](const job_request& request) { return request.count == 0; });
  return requests;
}

submitter_demand submitter::next_report() {
  submitter_demand report{.name = name(),
                          .requests = unmet_demand(),
                          .attributes = idle_.attributes(),
                          .number = ++reports_,
                          .complete = opened_.size() == claims_.size() || now() >= next_complete_report_,
                          .closed = std::exchange(closed_, {}),
                          .last_grant = last_grant_,
                          .commands = std::exchange(commands_, {})};
  if (report.complete) {
    next_complete_report_ = now() + report_interval;
    for (const auto& [id, claim] : claims_) report.opened.push_back(claim.terms);
  } else {
    for (const claim_id id : opened_) report.opened.push_back(claims_.at(id).terms);
  }
  opened_.clear();
  return report;
}

void submitter::plan_next_wake() {
  if (!idle_.empty() || !unsorted_.empty() || !claims_.empty())
    return world().wake_at(now() + report_interval);
  if (!retires_at_) retires_at_ = now() + unused_life;
  world().wake_at(*retires_at_);
}

void submitter::on_send_demand(const send_demand&) {
  report_queued_ = false;
  if (now() < earliest_report_) return world().wake_at(earliest_report_);
  plan_next_wake();
  submitter_demand report = next_report();
  if (!key_.beside_server) {
    if (const std::size_t count = report.requests.size(); count > requests_without_pause)
      earliest_report_ = now() + static_cast<std::int64_t>(count) * report_pause_for_a_request;
    return send(services_->settings.node.negotiator, std::move(report));
  }

  for (job_request& request : report.requests) {
    for (; request.count > 0 && claims_.size() < most_local_jobs; --request.count) {
      accept_grant({world().random(), request.id, local(names::local_machine)});
    }
  }
  open_claims();
  // These jobs are no concern of the negotiator's, but it counts the parts of a command.
  if (std::ranges::any_of(report.commands, [](const command_stamp& each) { return each.parts > 1; })) {
    send(services_->settings.node.negotiator,
         submitter_demand{.name = name(), .complete = true, .commands = std::move(report.commands)});
  }
}

}  // namespace troupe::actors::queue
