#include "actors/upkeep/catch_up.hpp"

#include <algorithm>
#include <climits>

#include "actors/protocol/attributes.hpp"
#include "actors/upkeep/stored_jobs.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::upkeep {
namespace {

constexpr std::uint64_t unknown_events = 1'000'000'000;

std::string counters_key() {
  return queue::keys::first(queue::keys::kind::counters);
}

}  // namespace

catch_up::catch_up(const store::snapshot& earlier) {
  queue::for_each_record(earlier, queue::keys::kind::job,
                         [this](std::string_view key, std::string_view) { later_epochs_.emplace(key, 0); });
}

void catch_up::learn(std::string_view key, std::string_view record) try {
  const auto note_epoch = [this](std::string_view job, const classad::ad& own) {
    if (const auto known = later_epochs_.find(job); known != later_epochs_.end())
      known->second = std::max(known->second, own.integer(attr::num_shadow_starts).value_or(0));
  };
  const auto kind = static_cast<queue::keys::kind>(key.at(0));
  if (key == counters_key()) later_counters_ = decode<queue::counters>(record);
  if (key == manager::id_ledger::key) later_ledger_ = manager::id_ledger::read(record);
  // Both kinds have the job's own attributes under one name.
  if (kind == queue::keys::kind::job) note_epoch(key, queue::read_past_job(record).ad);
  if (kind == queue::keys::kind::history) {
    const queue::past_job past = queue::read_past_job(record);
    note_epoch(queue::keys::job(past.serial, static_cast<int>(past.ad.integer(attr::proc_id).value())),
               past.ad);
  }
} catch (const std::exception&) {
  return;
}

catch_up::outcome catch_up::finish(const store::snapshot& earlier, bool knows_all,
                                   std::optional<std::int64_t> next_cluster) const {
  outcome result;
  const std::int64_t skipped = knows_all || next_cluster ? 0 : unknown_submissions;
  const auto record = earlier.get(counters_key());
  auto numbers = record ? decode<queue::counters>(*record) : queue::counters{.numbering = numbering::none};
  const queue::counters later = later_counters_.value_or(numbers);
  const bool is_indexed = std::max(numbers.numbering, later.numbering) >= 0;
  const std::int64_t unused = std::max<std::int64_t>({numbers.next_cluster, later.next_cluster, 1}) +
                              skipped * (is_indexed ? 100 : 1);
  numbers.next_cluster = result.next_cluster =
      std::min<std::int64_t>(std::max(unused, next_cluster.value_or(0)), std::int64_t{INT_MAX} + 1);
  numbers.highest_cluster =
      std::max({numbers.highest_cluster, later.highest_cluster, numbers.next_cluster - 1});
  numbers.next_serial = std::max(numbers.next_serial, later.next_serial);
  // The gap tells each client of the feed that it must start again from a snapshot.
  numbers.newest_seq = std::max(numbers.newest_seq, later.newest_seq) + (knows_all ? 1 : unknown_events);
  // So it asks the manager, which may know of later ids. A store of format 1 must still show as one.
  if (numbers.numbering && !knows_all) numbers.numbering = numbering::none;
  if (record || later_counters_ || next_cluster) {
    result.changes.put(counters_key(), encode(numbers));
  } else {
    result.next_cluster = 0;  // It is no queue server.
  }

  if (const auto stored = earlier.get(manager::id_ledger::key)) {
    auto ledger = manager::id_ledger::read(*stored);
    ledger.catch_up(later_ledger_, next_cluster.value_or(1) - 1, skipped);
    result.changes.put(manager::id_ledger::key, ledger.record());
  }
  // With the counters moved on, the mirror could take this store for the one that it knows.
  result.changes.erase("M");

  for_each_job(earlier, [&](queue::job& row) {
    std::string key = queue::keys::job(row.cluster->serial, row.proc);
    const std::int64_t epoch = later_epochs_.at(key);
    if (epoch <= row.ad.integer(attr::num_shadow_starts).value_or(0)) return;
    row.ad.set(attr::num_shadow_starts, epoch);
    result.changes.put(std::move(key), queue::job_record(row));
  });
  return result;
}

}  // namespace troupe::actors::upkeep
