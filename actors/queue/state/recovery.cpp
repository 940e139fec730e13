#include "actors/queue/state/recovery.hpp"

#include "actors/queue/state/history.hpp"
#include "actors/queue/state/keys.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

using keys::kind;

using serials = std::set<std::uint64_t>;

serials unfinished_stages(const store::snapshot& stored, recovered_queue& found) {
  serials unfinished;
  for_each_record(stored, kind::stage, [&](std::string_view key, std::string_view) {
    unfinished.insert(keys::leading_number(key));
    found.clean_up.erase(std::string(key));
  });
  return unfinished;
}

void recover_jobs(const store::snapshot& stored, const serials& unfinished, recovered_queue& found) {
  std::shared_ptr<const cluster> current;
  for_each_record(stored, kind::job, [&](std::string_view key, std::string_view record) {
    const std::uint64_t serial = keys::leading_number(key);
    if (unfinished.contains(serial)) return found.clean_up.erase(std::string(key));
    if (!current || current->serial != serial) {
      const auto shared = stored.get(keys::numbered(kind::cluster, serial));
      if (!shared) throw std::runtime_error("its cluster is missing");
      current = read_cluster(serial, *shared);
    }
    found.jobs.put(std::make_shared<const job>(read_job(current, record)));
  });
}

void recover_logs(const store::snapshot& stored, const serials& unfinished, recovered_queue& found) {
  for_each_record(stored, kind::owed_events, [&](std::string_view key, std::string_view record) {
    auto owed = decode<owed_events>(record);
    if (owed.stage && unfinished.contains(*owed.stage)) return found.clean_up.erase(std::string(key));
    const auto settled = stored.get(keys::log_offset(owed.owner, owed.path));
    owed.tried_from = settled ? decode<log_offset>(*settled).offset : 0;
    found.owed.push_back(std::move(owed));
  });
  for_each_record(stored, kind::log_offset, [&](std::string_view key, std::string_view record) {
    const auto [owner, path] = keys::owner_and_path(key);
    found.settled_logs.push_back({std::string(owner), std::string(path), decode<log_offset>(record).offset});
  });
}

void recover_moves(const store::snapshot& stored, recovered_queue& found) {
  found.moves = move_book::recover(stored);
  for (const auto& [number, leaving] : found.moves.departures()) {
    for (const int proc : leaving.procs) {
      const job_ptr row = found.jobs.find({leaving.cluster, proc});
      if (!row)
        throw std::runtime_error("the moving job " + to_string(job_id{leaving.cluster, proc}) +
                                 " is missing");
      found.jobs.put(frozen(*row, leaving.name));
    }
  }
}

/// Its changes land with the first commit, as does the store's new format number.
void upgrade_format_1(const store::snapshot& stored, recovered_queue& found) {
  counters& numbers = found.numbers;
  // A server that has given out ids needs no leave to go on as it did.
  numbers.numbering = numbers.next_cluster > 0 ? numbering::plain : numbering::none;
  numbers.highest_cluster = std::max<std::int64_t>(numbers.next_cluster - 1, 0);
  for_each_record(stored, kind::cluster, [&](std::string_view, std::string_view record) {
    numbers.highest_cluster = std::max<std::int64_t>(numbers.highest_cluster, read_cluster(0, record)->id);
  });
  numbers.history_bytes = index_old_history(stored, found.clean_up);
}

}  // namespace

recovered_queue recover(const store::snapshot& stored) {
  recovered_queue found;
  for_each_record(stored, kind::counters, [&](std::string_view, std::string_view record) {
    found.numbers = decode<counters>(record);
  });
  for_each_record(stored, kind::receipt, [&](std::string_view key, std::string_view record) {
    found.receipts.restore(keys::leading_number(key), decode<receipt>(record));
  });
  for_each_record(stored, kind::reservation, [&](std::string_view key, std::string_view record) {
    found.reservations[static_cast<int>(keys::leading_number(key))] = decode<reservation>(record);
  });
  const serials unfinished = unfinished_stages(stored, found);
  recover_jobs(stored, unfinished, found);
  recover_logs(stored, unfinished, found);
  recover_moves(stored, found);
  for_each_record(stored, kind::command, [&](std::string_view key, std::string_view order) {
    const std::uint64_t number = keys::leading_number(key);
    found.commands[number] =
        job_command::read(order, stored.get(keys::numbered(kind::command_place, number)).value());
  });
  for_each_record(stored, kind::workflow, [&](std::string_view key, std::string_view record) {
    found.journals[static_cast<int>(keys::leading_number(key))].add(record);
  });
  if (!found.numbers.numbering) upgrade_format_1(stored, found);
  return found;
}

}  // namespace troupe::actors::queue
