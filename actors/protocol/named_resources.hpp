#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/classad/ad.hpp"
#include "runtime/system/fields.hpp"

// GPUs, and whatever else a machine carves beside CPUs, memory and disk.
//
// A slot's MachineResources names them. For one named X, the attribute X counts what is free and TotalSlotX
// all. If its units have ids, AssignedX has all of those, and AvailableX refers to an ad for each free one.
namespace troupe::actors {

inline const classad::name machine_resources{"MachineResources"};
/// The MachineResources of a machine that has no others.
inline constexpr std::string_view standard_resources = "Cpus Memory Disk";

/// Units of one device, or of a resource that is only counted.
struct allotment {
  /// In lower case.
  std::string resource;
  /// Empty if the resource is only counted.
  std::string id;
  std::int64_t count = 0;

  friend bool operator==(const allotment&, const allotment&) = default;
  TROUPE_FIELDS(resource, id, count)
};

/// In the order of resources and ids, with no count of zero. `allot` keeps it so.
using allotments = std::vector<allotment>;

void allot(allotments& to, std::string_view resource, std::string_view id, std::int64_t count);
std::int64_t allotted(const allotments& among, std::string_view resource, std::string_view id);

/// Empty, at the cost of one look-up, for a machine that has only the standard ones.
std::vector<std::string> named_resources_of(const classad::ad& slot);

/// The attribute that holds a device's ad: GPUs_GPU_6a96bd13.
std::string device_attribute(std::string_view resource, std::string_view id);

/// What a slot has free, and all that it has.
allotments free_allotments(const classad::ad& slot);
allotments all_allotments(const classad::ad& slot);
/// Leaves out the ids that are not among the slot's own.
void set_free_allotments(classad::ad& slot, const allotments& free);

/// RequestX, rounded up, and 0 if it is undefined. Empty if it is no number.
std::optional<std::int64_t> amount_asked(const classad::ad& job, const classad::ad& slot,
                                         const std::string& resource, classad::moment now);

/// How many of the slot's free units meet the job's RequireX.
std::int64_t count_suitable(const classad::ad& job, const classad::ad& slot, const std::string& resource,
                            classad::moment now);

/// What the job would take of the slot: the first free devices that suit it. Empty if there are too few.
std::optional<allotments> allotments_for(const classad::ad& job, const classad::ad& slot,
                                         classad::moment now);

/// Notes in a job's ad what its slot has, as AssignedX and XProvisioned, in place of what an earlier one had.
void record_allotments(classad::ad& job, const classad::ad& slot);
std::vector<std::string> recorded_resources(const classad::ad& job);
allotments recorded_allotments(const classad::ad& job);

}  // namespace troupe::actors
