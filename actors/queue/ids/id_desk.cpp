#include "actors/queue/ids/id_desk.hpp"

#include <fmt/format.h>

#include "actors/protocol/node_messages.hpp"

namespace troupe::actors::queue {

namespace {

constexpr std::chrono::seconds application_retry{2};
/// How far the manager's knowledge of this server's ids may lag.
constexpr std::chrono::seconds highest_lag{1};

}  // namespace

id_desk::id_desk(setting where, std::function<void(const std::vector<std::string>&)> on_revoked)
    : desk(std::move(where)),
      on_revoked_(std::move(on_revoked)),
      // A late answer to an earlier server must not fit one of this one's questions.
      last_ticket_(world().random() >> 1) {
  if (settings().node.id == lone_node) {
    next_application_ = time_point::max();
    if (!is_granted()) queue().set_numbering({settings().numbering, 1, 1});
  } else if (!is_granted() && queue().numbers().numbering != numbering::none) {
    queue().set_numbering({numbering::none});
  }
}

bool id_desk::is_granted() const {
  return queue().numbers().numbering == settings().numbering;
}

bool id_desk::receive(const message& content) {
  return dispatch(content, this, &id_desk::on_taken, &id_desk::on_granted, &id_desk::on_refused);
}

void id_desk::await_id(requester waiting, taker take) {
  if (!refused_for_.empty()) return answer(waiting, refusal{refusal::kind::conflict, refused_for_});
  waiters_[++last_ticket_] = {std::move(waiting), std::move(take), world().now() + patience};
  if (is_granted()) serve(last_ticket_);
  if (!waiters_.empty()) world().wake_at(waiters_.begin()->second.until);
}

void id_desk::serve(std::uint64_t ticket) {
  if (settings().numbering == numbering::sequential) return send(service(), take_id{}, ticket);
  waiters_.extract(ticket).mapped().take(std::nullopt);
  if (settings().node.id != lone_node) apply_by(world().now() + highest_lag);
}

void id_desk::on_taken(const id_taken& taken) {
  const auto waiting = waiters_.extract(asker().ticket);
  if (!waiting) return;
  const int last = settings().last_cluster.value_or(std::numeric_limits<int>::max());
  if (taken.id <= last) return waiting.mapped().take(static_cast<int>(taken.id));
  answer(waiting.mapped().asker,
         refusal{refusal::kind::conflict,
                 fmt::format("Cluster ids have run out at {}, and SEQUENTIAL_JOB_IDS do not wrap. Raise "
                             "SCHEDD_CLUSTER_MAXIMUM_VALUE, which may be up to 2^31 - 1.",
                             last)});
}

void id_desk::on_granted(const ids_granted& granted) {
  if (granted.numbering != settings().numbering) return;
  on_revoked_(granted.revoked);
  refused_for_.clear();
  if (is_granted()) return;
  queue().set_numbering(granted);
  std::vector<std::uint64_t> tickets;
  tickets.reserve(waiters_.size());
  for (const auto& [ticket, waiting] : waiters_) tickets.push_back(ticket);
  for (const std::uint64_t ticket : tickets) serve(ticket);
}

void id_desk::on_refused(const ids_refused& refused) {
  if (refused.numbering != settings().numbering) return;
  // A server that has had jobs stays up for them.
  if (queue().numbers().next_serial == 1) send({world().self().node, names::node}, fail_node{refused.cause});
  if (is_granted()) queue().set_numbering({numbering::none});
  if (std::exchange(refused_for_, refused.cause) != refused.cause) world().log("ERROR: " + refused.cause);
  for (const auto& [ticket, waiting] : std::exchange(waiters_, {}))
    answer(waiting.asker, refusal{refusal::kind::conflict, refused.cause});
  apply_by(world().now() + application_retry);
}

void id_desk::on_peer_up(const peer_up& peer) {
  if (!peer.roles.contains(role::registry)) return;
  apply_by(world().now());
  if (!is_granted()) return;
  for (const auto& [ticket, waiting] : waiters_) send(service(), take_id{}, ticket);
}

void id_desk::apply_by(time_point when) {
  world().wake_at(next_application_ = std::min(next_application_, when));
}

void id_desk::wake() {
  const time_point now = world().now();
  for (; !waiters_.empty() && waiters_.begin()->second.until <= now; waiters_.erase(waiters_.begin())) {
    answer(waiters_.begin()->second.asker,
           refusal{refusal::kind::unavailable,
                   is_granted()
                       ? "The manager does not answer, and with SEQUENTIAL_JOB_IDS it gives out every id. "
                         "Nothing was queued."
                       : "The manager does not answer, and has not yet approved this server's job ids. "
                         "Nothing was queued."});
  }
  if (!waiters_.empty()) world().wake_at(waiters_.begin()->second.until);
  if (next_application_ == time_point::max()) return;
  if (now >= next_application_) {
    next_application_ = now + (is_granted() ? duration(report_interval) : duration(application_retry));
    owner().when_durable([this] {
      send(service(),
           apply_for_ids{settings().name, settings().numbering, queue().numbers().highest_cluster});
    });
  }
  world().wake_at(next_application_);
}

}  // namespace troupe::actors::queue
