#include "actors/queue/state/history.hpp"

#include <algorithm>
#include <set>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/state/keys.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

constexpr std::size_t jobs_per_trimming = 2000;

/// The `count` history numbers up to the one in its key.
struct history_run {
  std::uint64_t serial = 0;
  std::uint64_t count = 0;
  MSGPACK_DEFINE_MAP(serial, count)
};

class cluster_cache {
public:
  explicit cluster_cache(const store::snapshot& stored) : stored_(stored) {}

  const std::shared_ptr<const cluster>& get(std::uint64_t serial) {
    if (known_.size() >= jobs_per_trimming) known_.clear();
    auto& known = known_[serial];
    if (!known)
      known = read_cluster(serial, stored_.get(keys::numbered(keys::kind::cluster, serial)).value());
    return known;
  }

private:
  const store::snapshot& stored_;
  std::map<std::uint64_t, std::shared_ptr<const cluster>> known_;
};

void collect_runs(const store::snapshot& stored, const std::string& prefix, std::uint64_t before,
                  std::size_t most, std::vector<std::uint64_t>& numbers) {
  const std::size_t enough = numbers.size() + most;
  const auto collect = [&](std::string_view key, std::string_view record) {
    const std::uint64_t last = keys::trailing_number(key);
    const std::uint64_t first = last + 1 - decode<history_run>(record).count;
    for (auto next = std::min(last + 1, before); next > first && numbers.size() < enough;)
      numbers.push_back(--next);
    return numbers.size() < enough;
  };
  // A run's key has its last number, so one that a page has cut in two lies beyond `before`.
  const std::string bound = keys::extended(prefix, before);
  stored.scan(bound, keys::extended(prefix, UINT64_MAX), [&](std::string_view key, std::string_view record) {
    collect(key, record);
    return false;
  });
  if (numbers.size() < enough) stored.scan_back(prefix, bound, collect);
}

/// Whether a job in the queue, or one in history from `oldest` on, has that cluster record.
bool is_needed(const store::snapshot& stored, const cluster& shared, std::uint64_t oldest) {
  bool found = false;
  stored.scan(keys::job(shared.serial, 0), keys::job(shared.serial + 1, 0),
              [&](std::string_view, std::string_view) {
                found = true;
                return false;
              });
  if (found) return true;
  const std::string prefix = keys::cluster_history(shared.id);
  stored.scan(keys::extended(prefix, oldest), keys::extended(prefix, UINT64_MAX),
              [&](std::string_view, std::string_view record) {
                found = decode<history_run>(record).serial == shared.serial;
                return !found;
              });
  return found;
}

}  // namespace

void history_indexer::add(std::uint64_t number, const std::shared_ptr<const cluster>& of,
                          store::batch& changes) {
  if (cluster_ && (cluster_->serial != of->serial || number != last_ + 1)) flush(changes);
  if (!cluster_) cluster_ = of;
  last_ = number;
  ++count_;
}

void history_indexer::flush(store::batch& changes) {
  if (!cluster_) return;
  const std::string run = encode(history_run{cluster_->serial, std::exchange(count_, 0)});
  changes.put(keys::extended(keys::cluster_history(cluster_->id), last_), run);
  changes.put(keys::extended(keys::owner_history(cluster_->owner), last_), run);
  cluster_.reset();
}

std::vector<std::uint64_t> history_numbers(const store::snapshot& stored, const std::vector<id_pattern>& ids,
                                           const std::vector<std::string>& owners, std::uint64_t before,
                                           std::size_t most) {
  std::vector<std::uint64_t> numbers;
  const auto keep_newest = [&] {
    std::ranges::sort(numbers, std::greater<>());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    numbers.resize(std::min(numbers.size(), most));
  };
  const auto add_runs = [&](const std::string& prefix) {
    collect_runs(stored, prefix, before, most, numbers);
    if (numbers.size() > 2 * most) keep_newest();
  };
  for (const std::string& owner : owners) add_runs(keys::owner_history(owner));
  for (const auto& [cluster, proc] : ids) {
    if (!proc) {
      add_runs(keys::cluster_history(cluster));
      continue;
    }
    const auto key = [id = job_id{cluster, *proc}](std::uint64_t number) {
      return keys::history_index(id, number);
    };
    stored.scan(key(0), key(before), [&](std::string_view found, std::string_view) {
      numbers.push_back(keys::trailing_number(found));
      return true;
    });
  }
  keep_newest();
  return numbers;
}

history_trimming trim_history(const store::snapshot& stored, std::uint64_t oldest, std::uint64_t excess_bytes,
                              std::int64_t keep_from) {
  history_trimming trimmed{.oldest = oldest};
  cluster_cache clusters(stored);
  std::set<std::uint64_t> doubtful;
  std::size_t jobs = 0;
  const auto drop = [&](std::string_view key, std::string_view record) {
    past_job past = read_past_job(record);
    const job row = make_job(clusters.get(past.serial), std::move(past.ad));
    if (trimmed.bytes >= excess_bytes && row.ad.integer(attr::entered_current_status) >= keep_from)
      return false;
    trimmed.more = ++jobs > jobs_per_trimming;
    if (trimmed.more) return false;
    const std::uint64_t number = keys::leading_number(key);
    trimmed.erasures.erase(std::string(key));
    trimmed.erasures.erase(keys::history_index(row.id(), number));
    if (std::string run = keys::extended(keys::cluster_history(row.cluster->id), number); stored.get(run)) {
      trimmed.erasures.erase(std::move(run));
      trimmed.erasures.erase(keys::extended(keys::owner_history(row.cluster->owner), number));
    }
    trimmed.bytes += record.size();
    trimmed.oldest = number + 1;
    doubtful.insert(past.serial);
    return true;
  };
  stored.scan(keys::numbered(keys::kind::history, oldest), keys::end(keys::kind::history), drop);
  stored.scan(keys::first(keys::kind::vacated), keys::end(keys::kind::vacated),
              [&](std::string_view key, std::string_view) {
                doubtful.insert(keys::leading_number(key));
                trimmed.erasures.erase(std::string(key));
                return doubtful.size() < 2 * jobs_per_trimming;
              });
  for (const std::uint64_t serial : doubtful) {
    std::string key = keys::numbered(keys::kind::cluster, serial);
    const auto record = stored.get(key);
    if (!record || is_needed(stored, *clusters.get(serial), trimmed.oldest)) continue;
    trimmed.bytes += record->size();
    trimmed.erasures.erase(std::move(key));
  }
  return trimmed;
}

std::uint64_t index_old_history(const store::snapshot& stored, store::batch& changes) {
  std::uint64_t bytes = 0;
  cluster_cache clusters(stored);
  history_indexer index;
  stored.scan(keys::first(keys::kind::history), keys::end(keys::kind::history),
              [&](std::string_view key, std::string_view record) {
                index.add(keys::leading_number(key), clusters.get(read_past_job(record).serial), changes);
                bytes += record.size();
                return true;
              });
  index.flush(changes);
  stored.scan(keys::first(keys::kind::cluster), keys::end(keys::kind::cluster),
              [&](std::string_view, std::string_view record) {
                bytes += record.size();
                return true;
              });
  return bytes;
}

}  // namespace troupe::actors::queue
