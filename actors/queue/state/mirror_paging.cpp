#include "actors/queue/state/mirror_paging.hpp"

#include <set>

#include "actors/queue/job/transition.hpp"
#include "actors/queue/state/feed.hpp"
#include "actors/queue/state/keys.hpp"
#include "actors/queue/state/lineage.hpp"
#include "actors/queue/state/records.hpp"
#include "actors/queue/state/search.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

using store::row_key;

/// The ad as any user may see it.
classad::ad public_ad(job row) {
  return *visible_ad(std::make_shared<const job>(std::move(row)), caller{});
}

bool may_change_unannounced(const job& row) {
  return row.attempt || avoids_a_machine(row) || row.ad.find_own(moving_to) != nullptr;
}

std::optional<store::run_event> as_run_event(const feed_event& event) {
  using enum event_kind;
  const bool exited = event.kind == terminated || event.kind == requeued;
  if (!exited && event.kind != started && event.kind != evicted && event.kind != held &&
      event.kind != removed)
    return std::nullopt;
  store::run_event made{event.seq,     event.time,  event.serial,
                        event.job,     event.owner, std::string(to_string(event.kind)),
                        event.machine, event.cpus};
  if (exited) (event.by_signal ? made.exit_signal : made.exit_code) = event.code;
  made.reason = event.reason;
  return made;
}

/// A page takes history first, then the feed, then a snapshot's rows, and each only when nothing is left of
/// the one before. So a job that the database drops from `jobs` is in `history` in the same transaction.
class page_builder {
public:
  page_builder(const store::snapshot& stored, const read_mirror_page& request)
      : stored_(stored), request_(request) {
    if (const auto record = stored.get(keys::first(keys::kind::counters)))
      numbers_ = decode<counters>(*record);
    page_.newest_seq = numbers_.newest_seq;
  }

  store::mirror_page build(std::int64_t now) && {
    find_start();
    page_.complete = take_history() && take_feed() && take_snapshot();
    if (page_.complete) {
      recheck_rows();
      page_.current_as_of = now;
    }
    if (position().copy_from) page_.current_as_of.reset();
    return std::move(page_);
  }

private:
  /// Counted as the database will hold the rows, each with all of its cluster's ad.
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;

  struct known_cluster {
    /// Null while its rows are only staged.
    std::shared_ptr<const cluster> content;
    std::size_t bytes = 0;
  };

  store::mirror_position& position() { return page_.position; }
  bool full() const { return rows_ >= request_.most_rows || is_heavy(); }
  bool is_heavy() const { return bytes_ >= most_bytes || work_.steps() >= steps_per_search; }

  void find_start() {
    const lineage lives = lineage::read(stored_);
    const store::mirror_position& after = request_.after;
    if (lives.has_passed(after) && after.seq <= numbers_.newest_seq &&
        after.next_history <= numbers_.next_history) {
      position() = after;
    } else {
      lose_events();
    }
    position().store = lives.store_id();
    position().life = lives.life_id();
  }

  void lose_events() {
    page_.lost_events = true;
    position().copy_from = row_key{};
  }

  bool take_history() {
    std::uint64_t& next = position().next_history;
    const auto skip_to = [&](std::uint64_t number) {
      // Retention was quicker, and only a snapshot can tell which jobs have left.
      if (std::exchange(next, number) != number) position().copy_from = row_key{};
    };
    bool drained = true;
    stored_.scan(keys::numbered(keys::kind::history, next), keys::end(keys::kind::history),
                 [&](std::string_view key, std::string_view record) {
                   if (full()) return drained = false;
                   skip_to(keys::leading_number(key));
                   past_job past = read_past_job(record);
                   if (const auto& of = cluster_for(past.serial, record))
                     add(page_.history, make_job(of, std::move(past.ad))).number = next;
                   ++next;
                   return true;
                 });
    if (drained) skip_to(numbers_.next_history);
    return drained;
  }

  bool take_feed() {
    std::uint64_t& seq = position().seq;
    const auto read = [&] {
      return seq < numbers_.newest_seq
                 ? read_stored_feed(stored_, seq, numbers_.newest_seq, request_.most_rows)
                 : feed_page{};
    };
    feed_page feed = read();
    if (feed.behind) {
      lose_events();
      seq = *feed.behind - 1;
      feed = read();
    }
    for (const feed_event& event : feed.events) {
      if (full()) break;
      take_event(event);
      seq = event.seq;
      page_.current_as_of = event.time;
    }
    return seq == numbers_.newest_seq;
  }

  void take_event(const feed_event& event) {
    if (event.serial == 0) return lose_events();  // An earlier release wrote it.
    if (auto run = as_run_event(event)) page_.events.push_back(std::move(*run));
    const row_key key{event.serial, event.job.proc};
    // A run takes its group from the job's row, so it cannot wait for the snapshot.
    if (position().copy_from && key >= *position().copy_from && event.kind != event_kind::started) return;
    if (const auto record = stored_.get(keys::job(key.serial, key.proc))) {
      take_job(key.serial, *record);
    } else if (event.kind == event_kind::moved_out) {
      page_.gone.push_back(key);
    }
  }

  bool take_snapshot() {
    if (!position().copy_from) return true;
    const row_key from = page_.copied_from.emplace(*std::exchange(position().copy_from, std::nullopt));
    stored_.scan(keys::job(from.serial, from.proc), keys::end(keys::kind::job),
                 [&](std::string_view key, std::string_view record) {
                   const row_key at{keys::leading_number(key),
                                    static_cast<int>(keys::trailing_number(key) & 0xffffffff)};
                   if (full()) {
                     position().copy_from = at;
                     return false;
                   }
                   take_job(at.serial, record);
                   return true;
                 });
    return !position().copy_from;
  }

  void recheck_rows() {
    for (const auto& [key, digest] : request_.recheck) {
      if (is_heavy()) return;
      const auto record = stored_.get(keys::job(key.serial, key.proc));
      if (!record) {
        page_.gone.push_back(key);
      } else if (digest_of(*record) != digest) {
        take_job(key.serial, *record);
      }
    }
  }

  static std::size_t digest_of(std::string_view record) { return std::hash<std::string_view>()(record); }

  void take_job(std::uint64_t serial, std::string_view record) {
    const auto& of = cluster_for(serial, record);
    if (!of) return;
    job row = read_job(of, record);
    if (!taken_.insert({serial, row.proc}).second) return;
    const bool unsettled = may_change_unannounced(row);
    store::mirror_row& added = add(page_.jobs, std::move(row));
    added.unsettled = unsettled;
    added.digest = digest_of(record);
  }

  store::mirror_row& add(std::vector<store::mirror_row>& rows, job row) {
    const row_key key{row.cluster->serial, row.proc};
    return rows.emplace_back(store::mirror_row{key, whole_ad(public_ad(std::move(row)))});
  }

  /// Charges the page for one row of that cluster.
  const std::shared_ptr<const cluster>& cluster_for(std::uint64_t serial, std::string_view row) {
    const auto [entry, is_new] = clusters_.try_emplace(serial);
    known_cluster& known = entry->second;
    if (const auto record =
            is_new ? stored_.get(keys::numbered(keys::kind::cluster, serial)) : std::nullopt) {
      known = {read_cluster(serial, *record), record->size()};
      page_.clusters[serial] = public_ad({known.content, classad::ad(known.content->ad)}).flattened();
    }
    ++rows_;
    bytes_ += known.bytes + row.size();
    return known.content;
  }

  const store::snapshot& stored_;
  const read_mirror_page& request_;
  counters numbers_;
  store::mirror_page page_;
  std::map<std::uint64_t, known_cluster> clusters_;
  std::set<row_key> taken_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
  classad::work_meter work_;
};

}  // namespace

store::mirror_page next_mirror_page(const store::snapshot& stored, const read_mirror_page& request,
                                    std::int64_t now) {
  return page_builder(stored, request).build(now);
}

}  // namespace troupe::actors::queue
