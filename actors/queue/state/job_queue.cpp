#include "actors/queue/state/job_queue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/queue/state/keys.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

job_queue::job_queue(recovered_queue stored, id_range ids)
    : ids_(ids),
      numbers_(stored.numbers),
      jobs_(std::move(stored.jobs)),
      receipts_(std::move(stored.receipts)),
      reservations_(std::move(stored.reservations)),
      moves_(std::move(stored.moves)),
      changed_(!stored.clean_up.empty()),
      open_{std::move(stored.clean_up)} {}

job_ptr job_queue::apply(const transition& change) {
  const job& after = change.after();
  changed_ = true;
  for (const feed_event& event : change.events()) announce(event, 1);
  if (!change.log_text().empty()) owe(after.cluster->owner, log_path(after.ad), change.log_text());
  if (!change.leaves_queue()) {
    auto row = std::make_shared<const job>(after);
    jobs_.put(row);
    return unwritten_[after.id()] = std::move(row);
  }
  const std::uint64_t number = numbers_.next_history++;
  changes().erase(keys::job(after.cluster->serial, after.proc));
  std::string record = history_record(after);
  numbers_.history_bytes += record.size();
  changes().put(keys::numbered(keys::kind::history, number), std::move(record));
  changes().put(keys::history_index(after.id(), number), {});
  history_index_.add(number, after.cluster, changes());
  if (!after.cluster->home.empty()) moves_.note_end(after);
  unwritten_.erase(after.id());
  jobs_.erase(after.id());
  return nullptr;
}

void job_queue::set_numbering(const ids_granted& granted) {
  numbers_.numbering = granted.numbering;
  numbers_.wrap_floor = granted.wrap_floor;
  numbers_.next_cluster = std::max(numbers_.next_cluster, granted.floor);
  changed_ = true;
}

std::variant<int, refusal> job_queue::next_free_id(std::int64_t now, std::optional<int> issued) {
  std::erase_if(reservations_, [&](const auto& entry) {
    if (entry.second.expires > now) return false;
    changes().erase(keys::numbered(keys::kind::reservation, static_cast<std::uint64_t>(entry.first)));
    return true;
  });
  const auto in_use = [this](int id) {
    return jobs_.has_cluster(id) || is_set_aside(id) || moves_.reserves(id);
  };
  if (issued && in_use(*issued)) {
    return refusal{
        refusal::kind::unavailable,
        fmt::format("The manager gave out cluster id {}, which is in use. Nothing was queued.", *issued)};
  }
  id_space own = ids_;
  own.first = std::max(own.first, numbers_.wrap_floor);
  auto given = issued ? *issued : own.next(numbers_.next_cluster, in_use);
  if (const int* id = std::get_if<int>(&given)) {
    numbers_.next_cluster = std::int64_t{*id} + 1;
    numbers_.highest_cluster = std::max<std::int64_t>(numbers_.highest_cluster, *id);
    changed_ = true;
  }
  return given;
}

std::variant<int, refusal> job_queue::reserve(const std::string& owner, std::int64_t now,
                                              std::optional<int> issued) {
  auto given = next_free_id(now, issued);
  if (const int* id = std::get_if<int>(&given)) {
    const reservation& held = reservations_[*id] = {owner, now + reservation_seconds};
    changes().put(keys::numbered(keys::kind::reservation, static_cast<std::uint64_t>(*id)), encode(held));
  }
  return given;
}

std::variant<cluster_number, refusal> job_queue::allocate(const std::string& owner,
                                                          std::optional<int> reserved, std::int64_t now,
                                                          std::optional<int> issued) {
  if (reserved) {
    const auto held = reservations_.find(*reserved);
    if (held == reservations_.end() || held->second.owner != owner || allocated_.contains(*reserved)) {
      return refusal{refusal::kind::conflict,
                     fmt::format("Cluster {} is not reserved for {}", *reserved, owner)};
    }
  }
  auto given = reserved ? *reserved : next_free_id(now, issued);
  if (auto* refused = std::get_if<refusal>(&given)) return std::move(*refused);
  allocated_.insert(std::get<int>(given));
  return cluster_number{std::get<int>(given), numbers_.next_serial++};
}

void job_queue::stage(cluster_part part) {
  changes().put(keys::numbered(keys::kind::stage, part.serial), {});
  changes().append(std::move(part.rows));
  for (auto& [path, text] : part.log_texts) {
    const owed_events& owed = staged_events_[part.serial].emplace_back(
        owed_events{numbers_.next_owed++, part.owner, std::move(path), std::move(text), {}, part.serial});
    changes().put(keys::numbered(keys::kind::owed_events, owed.number), encode(owed));
  }
}

void job_queue::publish(cluster_part last, new_cluster added, std::int64_t now) {
  const std::shared_ptr<const cluster>& shared = added.shared;
  const auto count = static_cast<int>(added.rows.totals().sum());
  changes().append(std::move(last.rows));
  store_cluster(*shared);
  changes().erase(keys::numbered(keys::kind::stage, shared->serial));
  allocated_.erase(shared->id);
  // A reservation lasts until now, so that a client can try again with it after a crash.
  if (reservations_.erase(shared->id) > 0) {
    changes().erase(keys::numbered(keys::kind::reservation, static_cast<std::uint64_t>(shared->id)));
  }
  if (!added.idempotency_key.empty()) {
    receipts_.add(shared->serial, {shared->owner, std::move(added.idempotency_key), shared->id, count, now},
                  changes());
  }
  jobs_.merge(std::move(added.rows));
  if (auto staged = staged_events_.extract(shared->serial)) {
    std::ranges::move(staged.mapped(), std::back_inserter(open_.owed));
    open_logs_.clear();  // What follows must not join a piece that stands before these.
  }
  for (auto& [path, text] : last.log_texts) owe(shared->owner, std::move(path), text);
  announce({.time = now,
            .job = {shared->id, 0},
            .owner = shared->owner,
            .kind = event_kind::submitted,
            .serial = shared->serial},
           count);
}

void job_queue::store_cluster(const cluster& shared) {
  std::string record = cluster_record(shared);
  numbers_.history_bytes += record.size();
  changes().put(keys::numbered(keys::kind::cluster, shared.serial), std::move(record));
}

void job_queue::settle_log(const std::string& owner, const std::string& path,
                           const std::vector<std::uint64_t>& numbers, std::optional<std::uint64_t> offset) {
  for (const std::uint64_t number : numbers) changes().erase(keys::numbered(keys::kind::owed_events, number));
  if (offset) {
    changes().put(keys::log_offset(owner, path), encode(log_offset{*offset}));
  } else {
    changes().erase(keys::log_offset(owner, path));
  }
}

void job_queue::trim_feed(const feed_trimming& oldest) {
  for (const std::string& key : oldest.keys) changes().erase(key);
  numbers_.feed_bytes -= oldest.bytes;
}

void job_queue::trim_history(history_trimming trimmed) {
  changes().append(std::move(trimmed.erasures));
  numbers_.history_bytes -= trimmed.bytes;
  numbers_.oldest_history = trimmed.oldest;
}

void job_queue::owe(const std::string& owner, std::string path, std::string_view text) {
  if (path.empty()) return;
  auto& owed = open_.owed;
  const auto [entry, is_new] = open_logs_.try_emplace({owner, std::move(path)});
  if (is_new || owed[entry->second].text.size() >= log_piece_bytes) {
    entry->second = owed.size();
    owed.push_back({numbers_.next_owed++, owner, entry->first.second});
  }
  owed[entry->second].text += text;
}

void job_queue::announce(feed_event first, int count) {
  first.seq = numbers_.newest_seq + 1;
  numbers_.newest_seq += static_cast<std::uint64_t>(count);
  open_.feed.add(first, count);
}

store::batch& job_queue::changes() {
  changed_ = true;
  return open_.changes;
}

commit job_queue::take_commit() {
  store::batch& batch = open_.changes;
  for (const auto& [id, row] : std::exchange(unwritten_, {})) {
    batch.put(keys::job(row->cluster->serial, row->proc), job_record(*row));
  }
  history_index_.flush(batch);
  moves_.flush(numbers_.next_move, batch);
  for (const owed_events& owed : open_.owed) {
    if (!owed.stage) batch.put(keys::numbered(keys::kind::owed_events, owed.number), encode(owed));
  }
  if (!open_.feed.empty()) {
    std::string record = open_.feed.record();
    numbers_.feed_bytes += record.size();
    batch.put(keys::numbered(keys::kind::feed, open_.feed.last_seq()), std::move(record));
  }
  batch.put(keys::first(keys::kind::counters), encode(numbers_));
  open_logs_.clear();
  changed_ = false;
  return std::exchange(open_, {});
}

}  // namespace troupe::actors::queue
