#include "actors/queue/state/recovery.hpp"

#include <fmt/format.h>

#include "actors/queue/state/keys.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

using keys::kind;

template <class Reader>
void for_each_record(const store::snapshot& stored, kind of, Reader read) {
  stored.scan(keys::first(of), keys::end(of), [&](std::string_view key, std::string_view record) {
    try {
      read(key, record);
    } catch (const std::exception& fault) {
      throw std::runtime_error(fmt::format("the queue's record {}{} cannot be read: {}", key.front(),
                                           keys::leading_number(key), fault.what()));
    }
    return true;
  });
}

void recover_jobs(const store::snapshot& stored, recovered_queue& found) {
  std::set<std::uint64_t> unfinished;
  for_each_record(stored, kind::stage, [&](std::string_view key, std::string_view) {
    unfinished.insert(keys::leading_number(key));
    found.clean_up.erase(std::string(key));
  });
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

void recover_logs(const store::snapshot& stored, recovered_queue& found) {
  std::set<std::string, std::less<>> unsettled;
  for_each_record(stored, kind::owed_events, [&](std::string_view, std::string_view record) {
    owed_events& owed = found.owed.emplace_back(decode<owed_events>(record));
    const auto settled = stored.get(*unsettled.insert(keys::log_offset(owed.owner, owed.path)).first);
    owed.tried_from = settled ? decode<log_offset>(*settled).offset : 0;
  });
  for_each_record(stored, kind::log_offset, [&](std::string_view key, std::string_view) {
    if (!unsettled.contains(key)) found.clean_up.erase(std::string(key));
  });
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
  recover_jobs(stored, found);
  recover_logs(stored, found);
  return found;
}

}  // namespace troupe::actors::queue
