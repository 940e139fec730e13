#include "actors/queue/state/move_book.hpp"

#include "actors/protocol/attributes.hpp"
#include "actors/queue/state/keys.hpp"
#include "actors/queue/state/records.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

struct lent_job {
  int cluster = 0;
  int proc = 0;
  std::int64_t queued = 0;
  MSGPACK_DEFINE_MAP(cluster, proc, queued)
};

}  // namespace

move_book move_book::recover(const store::snapshot& stored) {
  using keys::kind;
  move_book book;
  for_each_record(stored, kind::departure, [&](std::string_view key, std::string_view record) {
    book.departures_[keys::leading_number(key)] = decode<departure>(record);
  });
  for_each_record(stored, kind::lent_job, [&](std::string_view, std::string_view record) {
    const auto [cluster, proc, queued] = decode<lent_job>(record);
    book.lent_[cluster].queued = queued;
    book.lent_[cluster].procs.insert(proc);
  });
  for_each_record(stored, kind::verdicts, [&](std::string_view key, std::string_view record) {
    book.verdicts_[std::string(key.substr(1))] = decode<verdict_list>(record);
  });
  for_each_record(stored, kind::notice, [&](std::string_view key, std::string_view record) {
    book.notices_[keys::leading_number(key)] = decode<owed_notice>(record);
  });
  for_each_record(stored, kind::shared_cluster, [&](std::string_view key, std::string_view) {
    book.shared_.insert(static_cast<int>(keys::leading_number(key)));
  });
  return book;
}

void move_book::open_departure(std::uint64_t number, departure leaving, store::batch& changes) {
  changes.put(keys::numbered(keys::kind::departure, number), encode(leaving));
  share(leaving.cluster, changes);
  departures_[number] = std::move(leaving);
}

void move_book::close_departure(std::uint64_t number, store::batch& changes) {
  changes.erase(keys::numbered(keys::kind::departure, number));
  departures_.erase(number);
}

void move_book::lend(const job& row, store::batch& changes) {
  lent_cluster& lent = lent_[row.cluster->id];
  lent.queued = row.ad.integer(attr::q_date).value_or(0);
  lent.procs.insert(row.proc);
  changes.put(keys::lent_job(row.id()), encode(lent_job{row.cluster->id, row.proc, lent.queued}));
}

void move_book::reclaim(job_id id, std::int64_t queued, store::batch& changes) {
  const auto lent = lent_.find(id.cluster);
  if (lent == lent_.end() || lent->second.queued != queued || lent->second.procs.erase(id.proc) == 0) return;
  changes.erase(keys::lent_job(id));
  if (lent->second.procs.empty()) lent_.erase(lent);
}

std::optional<std::string> move_book::verdict_on(const std::string& origin, std::uint64_t number) const {
  const auto list = verdicts_.find(origin);
  if (list == verdicts_.end()) return std::nullopt;
  const auto& [settled_below, objections] = list->second;
  if (const auto found = objections.find(number); found != objections.end()) return found->second;
  return number < settled_below ? std::optional<std::string>("") : std::nullopt;
}

void move_book::keep_verdict(const std::string& origin, const job_parcel& arrived, std::string objection,
                             store::batch& changes) {
  verdict_list& list = verdicts_[origin];
  list.settled_below = std::max(list.settled_below, arrived.settled_below);
  list.objections.erase(list.objections.begin(), list.objections.lower_bound(list.settled_below));
  list.objections[arrived.number] = std::move(objection);
  changes.put(keys::first(keys::kind::verdicts) + origin, encode(list));
}

void move_book::note_end(const job& row) {
  auto& [home, notice] = ends_[row.cluster->serial];
  home = row.cluster->home;
  notice.cluster = row.cluster->id;
  notice.queued = row.ad.integer(attr::q_date).value_or(0);
  notice.procs.push_back(row.proc);
}

void move_book::flush(std::uint64_t& next_number, store::batch& changes) {
  for (auto& [serial, owed] : std::exchange(ends_, {})) {
    const std::uint64_t number = owed.notice.number = next_number++;
    changes.put(keys::numbered(keys::kind::notice, number), encode(owed));
    notices_[number] = std::move(owed);
  }
}

void move_book::settle_notice(std::uint64_t number, store::batch& changes) {
  notices_.erase(number);
  changes.erase(keys::numbered(keys::kind::notice, number));
}

void move_book::share(int cluster, store::batch& changes) {
  if (shared_.insert(cluster).second) changes.put(keys::shared_cluster(cluster), {});
}

std::vector<int> move_book::shared_among(const std::vector<id_pattern>& ids) const {
  std::set<int> found;
  for (const id_pattern& id : ids) {
    if (shared_.contains(id.cluster)) found.insert(id.cluster);
  }
  return {found.begin(), found.end()};
}

}  // namespace troupe::actors::queue
