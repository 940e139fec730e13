#include "actors/queue/move/departure_desk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/link_messages.hpp"
#include "actors/queue/move/courier.hpp"
#include "actors/queue/policy/examiner.hpp"
#include "actors/queue/workflow/workflow_desk.hpp"

namespace troupe::actors::queue {

namespace {

std::string courier_name(std::uint64_t number) {
  return fmt::format("courier/{}", number);
}

}  // namespace

departure_desk::departure_desk(setting where) : desk(std::move(where)), last_ticket_(world().random() >> 1) {
  for (const auto& [number, leaving] : queue().moves().departures()) send_courier(number);
}

bool departure_desk::receive(const message& content) {
  return dispatch(content, this, &departure_desk::on_move, &departure_desk::on_welcomed,
                  &departure_desk::on_continue, &departure_desk::on_verdict, &departure_desk::on_progress);
}

void departure_desk::on_move(move_jobs& request) {
  if (request.node == world().self().node)
    return answer(asker(),
                  refusal{refusal::kind::invalid, fmt::format("The jobs are already at {}", request.name)});
  send({request.node, names::server}, announce_move{settings().uid_domain}, ++last_ticket_);
  moves_[last_ticket_] = {asker(),
                          std::move(request.node),
                          std::move(request.name),
                          {std::move(request.by), std::move(request.select), queue().numbers().next_serial},
                          world().now() + patience};
  moves_[last_ticket_].walk.skips_nodes = true;
  world().wake_at(world().now() + patience);
}

void departure_desk::on_welcomed(const move_welcomed& reply) {
  const auto found = moves_.find(asker().ticket);
  if (found == moves_.end() || found->second.node != asker().to.node) return;
  if (!reply.objection.empty()) return refuse(found->first, refusal::kind::conflict, reply.objection);
  if (!std::exchange(found->second.welcomed, true)) on_continue({found->first});
}

void departure_desk::on_continue(const continue_move& next) {
  const auto found = moves_.find(next.ticket);
  if (found == moves_.end()) return;
  move& moving = found->second;
  moving.until = world().now() + patience;
  if (next.finding) moving.walk.take(*next.finding);
  if (!moving.walk.done()) {
    if (moving.walk.costly_row || moving.parcels.size() >= parcels_under_way) return;
    freeze_next(moving);
    if (!moving.walk.costly_row) return send(world().self(), continue_move{next.ticket});
    const auto task = [ticket = next.ticket, find = moving.walk.examination(world().unix_time())] {
      return continue_move{ticket, find()};
    };
    return send({world().self().node, examiner_name}, examine_task{moving.walk.by.user, task});
  }
  if (!moving.parcels.empty()) return;
  if (!moving.objection.empty()) return refuse(next.ticket, refusal::kind::conflict, moving.objection);
  answer_when_durable(moving.asker, jobs_changed{std::move(moving.walk.counts),
                                                 queue().moves().shared_among(moving.walk.named_ids())});
  moves_.erase(found);
}

void departure_desk::freeze_next(move& moving) {
  std::vector<job_ptr> rows;
  std::vector<std::size_t> selectors;
  const auto freeze_gathered = [&] {
    if (rows.empty()) return;
    const std::uint64_t number =
        queue().freeze(std::exchange(rows, {}), moving.node, moving.name, world().unix_time());
    moving.parcels[number] = std::exchange(selectors, {});
    send_courier(number);
  };
  std::size_t looked_at = 0;
  std::size_t bytes = 0;
  const auto goes_on = [&] {
    return ++looked_at <= most_parcel_jobs && bytes < most_parcel_bytes &&
           moving.parcels.size() < parcels_under_way;
  };
  moving.walk.advance(queue().jobs(), world().unix_time(), goes_on, [&](const job_ptr& row, change_count&) {
    if (row->cluster->run_by == runner::workflow || row->cluster->workflow != 0) {
      freeze_gathered();
      return freeze_party(moving, row);
    }
    if (!row->at_rest()) return;
    // Two selectors may name the same job.
    if (!rows.empty() && selectors.front() != moving.walk.selector && std::ranges::count(rows, row) > 0)
      return;
    if (!rows.empty() && rows.back()->cluster != row->cluster) freeze_gathered();
    owner().withdraw(row);
    bytes += job_record(*row).size();
    rows.push_back(row);
    selectors.push_back(moving.walk.selector);
  });
  freeze_gathered();
}

/// All in one commit. Only the row that was named is counted.
void departure_desk::freeze_party(move& moving, const job_ptr& named) {
  if (queue().jobs().find(named->id()) != named) return;
  const std::vector<job_ptr> party = owner().workflows().party_of(named);
  for (auto first = party.begin(); first != party.end();) {
    std::vector<job_ptr> rows;
    for (std::size_t bytes = 0; first != party.end() && bytes < most_parcel_bytes &&
                                rows.size() < most_parcel_jobs &&
                                (rows.empty() || rows.back()->cluster == (*first)->cluster);) {
      owner().withdraw(rows.emplace_back(*first++));
      bytes += job_record(*rows.back()).size();
    }
    const std::uint64_t number = queue().freeze(rows, moving.node, moving.name, world().unix_time());
    moving.parcels[number].assign(rows.front() == named ? 1 : 0, moving.walk.selector);
    send_courier(number);
  }
}

const cluster& departure_desk::cluster_of(const departure& leaving) const {
  return *queue().jobs().find({leaving.cluster, leaving.procs.front()})->cluster;
}

/// A workflow's jobs share its fate: they follow it, or stay with it.
void departure_desk::settle_node_jobs(int workflow, const std::string& objection) {
  std::vector<std::uint64_t> numbers;
  for (const auto& [number, leaving] : queue().moves().departures()) {
    if (cluster_of(leaving).workflow == workflow) numbers.push_back(number);
  }
  for (const std::uint64_t number : numbers)
    objection.empty() ? send_courier(number) : on_verdict({number, objection});
}

/// A node's job that ran without its workflow would be lost to that.
void departure_desk::keep(const job_ptr& row, const std::string& objection) {
  owner().offer(row);
  if (row->cluster->workflow == 0 || queue().jobs().has_cluster(row->cluster->workflow)) return;
  transition change(row, world().unix_time());
  if (change.hold({"Its workflow has moved without it. " + objection})) owner().apply_quietly(change);
}

void departure_desk::send_courier(std::uint64_t number) {
  // The target must have a workflow's journal before one of its jobs can end there.
  const job_ptr leader =
      queue().jobs().find({cluster_of(queue().moves().departures().at(number)).workflow, 0});
  if (leader && leader->moving && leader->cluster->run_by == runner::workflow) return;
  // What is settled now is on disk by the time that the courier starts.
  owner().when_durable([this, number, settled_below = queue().moves().departures().begin()->first] {
    const auto found = queue().moves().departures().find(number);
    if (found == queue().moves().departures().end()) return;
    const departure& leaving = found->second;
    std::vector<job_ptr> rows;
    rows.reserve(leaving.procs.size());
    for (const int proc : leaving.procs) rows.push_back(queue().jobs().find({leaving.cluster, proc}));
    const auto logs = owner().log_writer_of(rows.front()->cluster->owner);
    world().spawn(courier_name(number),
                  std::make_unique<courier>(services(), leaving.node,
                                            pack_parcel(rows, number, settled_below, settings()), logs));
  });
}

void departure_desk::on_verdict(const parcel_verdict& verdict) {
  if (!queue().moves().departures().contains(verdict.number)) return;
  const cluster leaving = cluster_of(queue().moves().departures().at(verdict.number));
  if (verdict.objection.empty()) {
    owner().workflows().erase_journal(leaving.id);
    queue().hand_over(verdict.number, world().unix_time());
  } else {
    world().log("Jobs stay here: " + verdict.objection);
    for (const job_ptr& row : queue().thaw(verdict.number)) keep(row, verdict.objection);
  }
  if (leaving.run_by == runner::workflow) settle_node_jobs(leaving.id, verdict.objection);
  for (auto& [ticket, moving] : moves_) {
    const auto settled = moving.parcels.extract(verdict.number);
    if (!settled) continue;
    if (verdict.objection.empty()) {
      for (const std::size_t selector : settled.mapped()) ++moving.walk.counts[selector].changed;
    } else if (moving.objection.empty()) {
      moving.objection = verdict.objection;
    }
    send(world().self(), continue_move{ticket});
  }
}

void departure_desk::on_progress(const pull_spool&) {
  for (auto& [ticket, moving] : moves_) {
    if (moving.parcels.contains(asker().ticket)) moving.until = world().now() + patience;
  }
}

void departure_desk::on_revoked(const std::vector<std::string>& nodes) {
  std::vector<parcel_verdict> verdicts;
  for (const auto& [number, leaving] : queue().moves().departures()) {
    if (std::ranges::count(nodes, leaving.node) > 0)
      verdicts.push_back({number, leaving.name + " has been revoked"});
  }
  for (const parcel_verdict& verdict : verdicts) {
    send({world().self().node, courier_name(verdict.number)}, verdict);
    on_verdict(verdict);
  }
}

void departure_desk::on_peer_up(const std::string& node) {
  for (const auto& [number, leaving] : queue().moves().departures()) {
    if (leaving.node == node) send({world().self().node, courier_name(number)}, peer_up{node});
  }
  for (const auto& [ticket, moving] : moves_) {
    if (moving.node == node && !moving.welcomed)
      send({node, names::server}, announce_move{settings().uid_domain}, ticket);
  }
}

void departure_desk::wake() {
  for (auto next = moves_.begin(); next != moves_.end();) {
    const auto& [ticket, moving] = *next++;
    if (moving.until > world().now()) {
      world().wake_at(moving.until);
      continue;
    }
    std::size_t frozen = 0;
    for (const auto& [number, jobs] : moving.parcels) frozen += jobs.size();
    refuse(ticket, refusal::kind::unavailable,
           frozen == 0
               ? fmt::format("{} does not answer", moving.name)
               : fmt::format("{0} does not answer. {1} job(s) wait for it, and can neither run nor change "
                             "until {0} is back or has been revoked",
                             moving.name, frozen));
  }
}

void departure_desk::refuse(std::uint64_t ticket, refusal::kind why, const std::string& cause) {
  const move& ended = moves_.at(ticket);
  std::int64_t moved = 0;
  for (const change_count& count : ended.walk.counts) moved += count.changed;
  answer_when_durable(ended.asker, refusal{why, fmt::format("{}. {} job(s) have moved.", cause, moved)});
  moves_.erase(ticket);
}

}  // namespace troupe::actors::queue
