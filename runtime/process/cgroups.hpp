#pragma once

#include <string>
#include <string_view>

// The node's own cgroup, beneath which its keepers make theirs. Nothing here throws.
namespace troupe::process {

/// A keeper's cgroup has this name and then that of the keeper's home. The keeper locks it while it lives.
inline constexpr std::string_view cgroup_prefix = "troupe-";

struct cgroup_places {
  /// 1 or 2; 0 if there is no place.
  int version = 0;
  /// Folders, which may be one and the same. `cpu` is empty without that controller.
  std::string memory;
  std::string cpu;
};

/// The folders of a process's cgroups, from the texts of its `cgroup` and `mountinfo` files in /proc.
cgroup_places locate_cgroups(std::string_view membership, std::string_view mounts);

/// Returns those of `own` in which this process may make cgroups. Version 2 gives controllers only to the
/// children of an empty cgroup, so there this process, which must be alone, moves to a leaf. After a restart
/// it is there already.
cgroup_places open_cgroups(cgroup_places own, bool restarted);

/// Undoes that move, for all that are in the leaf.
void close_cgroups(const cgroup_places& opened);

/// Removes the cgroups of dead keepers, once they are empty.
void sweep_cgroups(const cgroup_places& opened);

/// Opens this process's cgroups and sweeps them. Call it before `start_host`.
void claim_node_cgroups(bool restarted);
/// What that found, here and in the helpers. Without the call, no place.
const cgroup_places& node_cgroups();

/// Removes a cgroup with any that a job made inside it.
void remove_cgroup(const std::string& folder);
/// Empty if the file cannot be read.
std::string read_cgroup_file(const std::string& folder, std::string_view name);
bool write_cgroup_file(const std::string& folder, std::string_view name, std::string_view text);

}  // namespace troupe::process
