#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "actors/protocol/named_resources.hpp"
#include "runtime/classad/ad.hpp"

namespace troupe::actors {

using shared_ad = std::shared_ptr<const classad::ad>;

inline shared_ad share(classad::ad content) {
  return std::make_shared<const classad::ad>(std::move(content));
}

/// What a partitionable slot carves.
struct resources {
  std::int64_t cpus = 0;
  std::int64_t memory_mib = 0;
  std::int64_t disk_kib = 0;
  allotments named = {};

  resources& operator+=(const resources& other);
  resources& operator-=(const resources& other);
  friend bool operator==(const resources&, const resources&) = default;
};

/// What a slot's ad has free, and what it would have with nothing on it.
resources resources_of(const classad::ad& slot);
resources capacity_of(const classad::ad& slot);
void set_resources(classad::ad& slot, const resources& amounts);

/// What `job` would take of `slot`: its requests, rounded up by the slot's Consumption attributes as far as
/// there is room. Empty if they do not fit, or are not numbers. The negotiator and the machine both carve
/// with this.
std::optional<resources> share_for(const classad::ad& job, const classad::ad& slot, classad::moment now);

}  // namespace troupe::actors
