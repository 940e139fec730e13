#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "actors/protocol/named_resources.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::actors::execute {

/// The one named resource that a machine looks for by itself.
inline constexpr const char* gpus = "GPUs";

/// The named resources that a machine has, and how its ads show them.
struct inventory {
  struct resource {
    std::string name;
    /// Of one that has no ids.
    std::int64_t count = 0;
    /// Those that jobs get, the first first. One that is listed twice serves two jobs.
    std::vector<std::string> ids;
    std::vector<std::string> offline;
    /// The properties of each id, offline or not.
    std::map<std::string, classad::ad> devices;
  };

  allotments online() const;
  bool is_online(const allotments& held) const;
  /// Adds to `strays`, `times` over, what `held` has under ids that the resource no longer has.
  void count_strays(allotments& strays, const allotments& held, std::int64_t times) const;

  /// What all its slots' ads have in common.
  void describe_machine(classad::ad& common) const;
  /// AssignedX and TotalSlotX, for a slot that has `held`.
  void describe_slot(classad::ad& slot, const allotments& held) const;
  /// X_Property for each property in which the devices of `held` agree.
  void describe_devices(classad::ad& slot, const allotments& held) const;

  std::vector<resource> resources;
  /// What else the inventory commands printed.
  classad::ad remarks;
};

/// Reads the knobs and runs their commands. `program` is Troupe's own, for finding GPUs; without it none are
/// found. Throws input_error, also for a resource named as one of the attributes in `taken`.
inventory take_inventory(const config::settings& knobs, const std::string& program, const classad::ad& taken);

}  // namespace troupe::actors::execute
