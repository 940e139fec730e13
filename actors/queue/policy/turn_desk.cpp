#include "actors/queue/policy/turn_desk.hpp"

#include <algorithm>

namespace troupe::actors::queue {

namespace {

bool can_take_turn(const job& row) {
  return row.awaits_turn && row.status == job_status::idle && row.at_rest() && !row.moving;
}

}  // namespace

void turn_desk::on_delegated(job_id id, const job_ptr& row) {
  if (row && row->is_active()) return;
  int& first = first_candidates_[id.cluster];
  if (row && can_take_turn(*row)) first = std::min(first, id.proc);
  if (changed_.empty()) send(world().self(), give_turns{});
  changed_.insert(id.cluster);
}

bool turn_desk::receive(const message& content) {
  return dispatch(content, this, &turn_desk::on_give_turns);
}

void turn_desk::on_give_turns(const give_turns&) {
  const int cluster = *changed_.begin();
  if (!fill_places(cluster, first_candidates_[cluster])) changed_.erase(cluster);
  if (!queue().jobs().has_cluster(cluster)) first_candidates_.erase(cluster);
  if (!changed_.empty()) send(world().self(), give_turns{});
}

bool turn_desk::fill_places(int cluster, int& first_candidate) {
  constexpr int most_visits = 2048;
  constexpr std::size_t most_changes = 64;
  const std::int64_t active = queue().jobs().active_in(cluster);
  std::vector<job_ptr> chosen;
  int visits = 0;
  bool has_more = false;
  queue().jobs().scan(id_pattern{cluster}, {cluster, first_candidate}, [&](const job_ptr& row) {
    if (can_take_turn(*row)) {
      if (active + std::ssize(chosen) >= most_active_jobs(*row)) return false;
      chosen.push_back(row);
    }
    first_candidate = row->proc + 1;
    has_more = ++visits == most_visits || chosen.size() == most_changes;
    return !has_more;
  });
  for (const job_ptr& row : chosen) {
    transition change(row, world().unix_time());
    change.take_turn();
    if (const job_ptr after = owner().apply_quietly(change); after->runnable()) owner().offer(after);
  }
  return has_more;
}

}  // namespace troupe::actors::queue
