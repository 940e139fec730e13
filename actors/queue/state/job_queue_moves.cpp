#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/state/job_queue.hpp"

namespace troupe::actors::queue {

std::uint64_t job_queue::freeze(const std::vector<job_ptr>& rows, const std::string& node,
                                const std::string& name, std::int64_t now) {
  // A store that was restored from a backup must not repeat a number, which the target would take for a
  // retry.
  numbers_.next_move = std::max(numbers_.next_move, static_cast<std::uint64_t>(now) << 20);
  departure leaving{node, name, rows.front()->cluster->id};
  leaving.procs.reserve(rows.size());
  for (const job_ptr& row : rows) {
    leaving.procs.push_back(row->proc);
    if (row->cluster->home.empty()) moves_.lend(*row, changes());
    jobs_.put(frozen(*row, name));
  }
  moves_.open_departure(numbers_.next_move, std::move(leaving), changes());
  return numbers_.next_move++;
}

void job_queue::hand_over(std::uint64_t number, std::int64_t now) {
  const departure& leaving = moves_.departures().at(number);
  const std::shared_ptr<const cluster> shared = jobs_.find({leaving.cluster, leaving.procs.front()})->cluster;
  for (const int proc : leaving.procs) {
    const job_id id{leaving.cluster, proc};
    changes().erase(keys::job(shared->serial, proc));
    jobs_.erase(id);
    announce({.time = now,
              .job = id,
              .owner = shared->owner,
              .kind = event_kind::moved_out,
              .reason = leaving.name,
              .serial = shared->serial},
             1);
  }
  changes().put(keys::numbered(keys::kind::vacated, shared->serial), {});
  moves_.close_departure(number, changes());
}

std::vector<job_ptr> job_queue::thaw(std::uint64_t number) {
  const departure& leaving = moves_.departures().at(number);
  std::vector<job_ptr> rows;
  rows.reserve(leaving.procs.size());
  for (const int proc : leaving.procs) {
    const job_ptr& row = rows.emplace_back(thawed(*jobs_.find({leaving.cluster, proc})));
    jobs_.put(row);
    if (row->cluster->home.empty())
      moves_.reclaim(row->id(), row->ad.integer(attr::q_date).value_or(0), changes());
  }
  moves_.close_departure(number, changes());
  return rows;
}

job_queue::room job_queue::room_for(const job_parcel& arrived) const {
  const std::shared_ptr<const cluster> coming = make_cluster(0, arrived.cluster_ad);
  bool is_other = is_set_aside(coming->id);
  jobs_.scan(id_pattern{coming->id}, {}, [&](const job_ptr& row) {
    const cluster& here = *row->cluster;
    is_other = is_other || here.owner != coming->owner || here.home != coming->home ||
               here.ad->integer(attr::q_date) != coming->ad->integer(attr::q_date);
    return false;
  });
  if (is_other) return room::taken;
  for (const classad::ad& each : arrived.jobs) {
    if (const job_ptr here = jobs_.find({coming->id, static_cast<int>(each.integer(attr::proc_id).value())}))
      return here->moving ? room::soon : room::taken;
  }
  return room::free;
}

std::vector<job_ptr> job_queue::take_over(const job_parcel& arrived, std::int64_t now) {
  const std::shared_ptr<const cluster> shared = make_cluster(numbers_.next_serial++, arrived.cluster_ad);
  store_cluster(*shared);
  moves_.share(shared->id, changes());
  std::vector<job_ptr> rows;
  rows.reserve(arrived.jobs.size());
  for (const classad::ad& each : arrived.jobs) {
    const job_ptr& row = rows.emplace_back(std::make_shared<const job>(make_job(shared, each)));
    jobs_.put(unwritten_[row->id()] = row);
    if (shared->home.empty()) moves_.reclaim(row->id(), row->ad.integer(attr::q_date).value_or(0), changes());
    announce({.time = now,
              .job = row->id(),
              .owner = shared->owner,
              .kind = event_kind::moved_in,
              .reason = arrived.origin_name,
              .serial = shared->serial},
             1);
  }
  return rows;
}

}  // namespace troupe::actors::queue
