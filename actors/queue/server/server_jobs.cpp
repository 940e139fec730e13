#include <fmt/format.h>

#include "actors/queue/claim/lease_term.hpp"
#include "actors/queue/claim/shadow.hpp"
#include "actors/queue/job/job_actor.hpp"
#include "actors/queue/policy/examiner.hpp"
#include "actors/queue/server/server.hpp"

namespace troupe::actors::queue {

namespace {

std::string job_actor_name(const job& row) {
  return fmt::format("job/{}.{}#{}", row.cluster->id, row.proc, row.attempt->epoch);
}

}  // namespace

void server::offer(const job_ptr& row) {
  if (row->runnable()) tell_submitter(row, true);
  tell_runner(*row, row);
  if (avoids_a_machine(*row)) end_avoidance_at(now(), row->id());
}

void server::withdraw(const job_ptr& row) {
  if (row->runnable()) tell_submitter(row, false);
  tell_runner(*row, nullptr);
}

void server::resume(const job_ptr& row) {
  offer(row);
  if (!row->attempt) return;
  // A new name, so that nothing which the slot sent to the old shadow reaches this one.
  const std::string shadow_name = fmt::format("shadow/{:x}", world().random());
  const address job = local(job_actor_name(*row));
  const address watcher = local(shadow_name);
  world().spawn(shadow_name, std::make_unique<shadow>(services_, submitter_for(*row).where, row, job));
  world().spawn(job.name, std::make_unique<job_actor>(row, watcher, services_,
                                                      /*resumed=*/true));
  send(watcher, find_claim{});
  idle_news_[&submitter_for(*row)].resumed.push_back(row);
}

void server::on_assignment(const assignment& wanted) {
  refill_claim(wanted.shadow, wanted.machine, wanted);
}

void server::refill_claim(const address& shadow, const address& machine,
                          const std::optional<assignment>& next) {
  const bool still_runnable = next && queue_->jobs().find(next->row->id()) == next->row;
  if (still_runnable && !desks_->commands.idle() &&
      desks_->commands.delays(*next->row, [=, this] { refill_claim(shadow, machine, next); })) {
    return;
  }
  const bool aside = machines_.is_aside(machine, now());
  if (still_runnable && aside) tell_submitter(next->row, true);
  if (!still_runnable || aside) {
    return when_durable([this, shadow, aside] { send(shadow, claim_free{aside}); });
  }
  machines_.started(next->row->id(), machine);
  transition change(next->row, unix_time());
  change.assign(next->claim, next->machine, *next->slot,
                lease_term(*next->row, services_->settings.default_lease));
  queue_->apply(change);  // Its submitter has already let go of it.
  when_durable([this, shadow, id = next->row->id()] {
    const job_ptr row = queue_->jobs().find(id);
    world().spawn(job_actor_name(*row),
                  std::make_unique<job_actor>(row, shadow, services_, /*resumed=*/false));
  });
}

void server::on_proposal(proposal& proposed) {
  const job_ptr current = queue_->jobs().find(proposed.change.before()->id());
  if (current != proposed.change.before())
    return send(sender(), current_row{current, current_row::cause::rejected});
  watch_exit(proposed.change);
  send(sender(), current_row{apply(proposed.change), current_row::cause::accepted});
  if (!proposed.change.after().attempt)
    refill_claim(proposed.shadow, current->attempt->machine, proposed.next);
}

void server::disengage(transition change, attempt_outcome outcome, std::function<void()> if_overtaken) {
  if (transition tried = change; end_run_quickly(tried, outcome)) {
    apply_quietly(tried);
    return;
  }
  examine_task order{change.before()->cluster->owner};
  order.task = [blank = ending_examined{std::move(change), std::move(if_overtaken)},
                outcome = std::move(outcome)] {
    ending_examined ending = blank;
    end_run_in_full(ending.change, outcome);
    return ending;
  };
  send(local(examiner_name), std::move(order));
}

void server::on_ending_examined(const ending_examined& ending) {
  const job_ptr& before = ending.change.before();
  if (queue_->jobs().find(before->id()) != before) return ending.if_overtaken();
  apply_quietly(ending.change);
}

void server::on_check_claim(const check_claim& question) {
  if (!queue_->jobs().claims().contains(question.claim)) answer_when_durable(question);
}

void server::on_peer_up(const peer_up& peer) {
  if (peer.roles.contains(role::negotiator)) {
    for (const auto& [key, submitter] : submitters_) send(submitter.where, peer);
  }
  if (peer.roles.contains(role::collector)) world().wake_at(next_report_ = now());
  desks_->ids.on_peer_up(peer);
  desks_->departures.on_peer_up(peer.node);
  look_for_claims_on(peer.node);
}

void server::on_peer_down(const peer_down& peer) {
  look_for_claims_on(peer.node);
}

/// If the node has restarted, it will say that they are gone, and their jobs need not wait out the lease.
void server::look_for_claims_on(const std::string& node) {
  for (const job_ptr& row : queue_->jobs().attempts_on(node)) send(local(job_actor_name(*row)), find_claim{});
}

job_ptr server::record(const transition& change) {
  job_ptr after = queue_->apply(change);
  if (change.before()->runnable()) tell_submitter(change.before(), false);
  desks_->workflows.on_change(change);
  desks_->mail.on_change(change);
  desks_->checkpoints.on_change(*change.before(), after);
  tell_runner(*change.before(), after);
  if (const int id = change.before()->cluster->id; !after && !queue_->jobs().has_cluster(id))
    machines_.forget_cluster(id);
  return after;
}

job_ptr server::apply(const transition& change) {
  job_ptr after = record(change);
  if (after && after->runnable()) tell_submitter(after, true);
  return after;
}

job_ptr server::apply_quietly(const transition& change) {
  job_ptr after = record(change);
  if (after && after->attempt) send(local(job_actor_name(*after)), current_row{after});
  return after;
}

void server::apply_command(const transition& change) {
  if (const job_ptr after = apply_quietly(change); after && after->runnable()) tell_submitter(after, true);
}

void server::tell_runner(const job& of, const job_ptr& row) {
  if (of.cluster->is_capped) desks_->turns.on_delegated(of.id(), row);
  if (of.cluster->run_by == runner::grid) desks_->grid.on_delegated(of.id(), row);
  if (of.cluster->run_by == runner::workflow) desks_->workflows.on_delegated(of.id(), row);
}

void server::tell_submitter(const job_ptr& row, bool runnable) {
  idle_news_[&submitter_for(*row)].changes.push_back({row, runnable});
}

server::known_submitter& server::submitter_for(const submitter_key& key) {
  auto [entry, is_new] = submitters_.try_emplace(key);
  if (is_new) {
    const std::string name =
        fmt::format("{}/{}/{}", key.beside_server ? "local-submitter" : "submitter", key.owner, key.account);
    entry->second.where = world().spawn(name, std::make_unique<submitter>(services_, key, claim_budget_));
    if (unsynced_writers_ || stopping_) send(entry->second.where, stop_role{});
  }
  return entry->second;
}

/// Users choose the names, so there is no end to them. The next job of this name gets a new submitter.
void server::on_submitter_unused(const submitter_unused& unused) {
  const auto found = submitters_.find(unused.key);
  if (found == submitters_.end() || found->second.last_command != unused.last_command) return;
  send(found->second.where, retire_submitter{});
  submitters_.erase(found);
}

}  // namespace troupe::actors::queue
