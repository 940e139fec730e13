#pragma once

#include "actors/queue/state/records.hpp"

namespace troupe::actors::upkeep {

/// Visits the jobs in the queue one by one, without those that an audit would find unusable.
inline void for_each_job(const store::snapshot& stored, const std::function<void(queue::job&)>& visit) {
  namespace keys = queue::keys;
  std::shared_ptr<const queue::cluster> current;
  queue::for_each_record(stored, keys::kind::job, [&](std::string_view key, std::string_view record) {
    std::optional<queue::job> row;
    try {
      const std::uint64_t serial = keys::leading_number(key);
      if (!current || current->serial != serial)
        current =
            queue::read_cluster(serial, stored.get(keys::numbered(keys::kind::cluster, serial)).value());
      row = queue::read_job(current, record);
    } catch (const std::exception&) {
      return;
    }
    visit(*row);
  });
}

}  // namespace troupe::actors::upkeep
