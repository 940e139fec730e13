#include "runtime/process/cgroups.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "runtime/process/folders.hpp"
#include "runtime/process/keeper/sandbox.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

constexpr std::string_view node_leaf = "troupe-node";

cgroup_places claimed_places;

bool names_controller(std::string_view list, std::string_view controller) {
  return std::ranges::count(split_list(list), controller) > 0;
}

/// An empty `controller` stands for version 2.
std::string cgroup_path(std::string_view membership, std::string_view controller) {
  // Each line is NUMBER:CONTROLLERS:PATH.
  for (const std::string_view line : split_list(membership, "\n")) {
    const auto first = line.find(':') + 1;
    const auto second = line.find(':', first);
    if (second == std::string_view::npos) continue;
    const std::string_view listed = line.substr(first, second - first);
    if (controller.empty() ? listed.empty() : names_controller(listed, controller))
      return std::string(line.substr(second + 1));
  }
  return {};
}

std::string cgroup_folder(std::string_view membership, std::string_view mounts, std::string_view controller) {
  const std::string path = cgroup_path(membership, controller) + '/';
  // A process outside its cgroup namespace sees a path that climbs.
  if (path == "/" || path.find("/../") != std::string::npos) return {};
  for (const std::string& line : split_list(mounts, "\n")) {
    // ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS
    const auto words = split_list(line, " ");
    if (words.size() < 10) continue;
    const std::string& type = words[words.size() - 3];
    if (controller.empty() ? type != "cgroup2"
                           : type != "cgroup" || !names_controller(words.back(), controller))
      continue;
    const std::string root = words[3] == "/" ? "" : words[3];
    if (!path.starts_with(root + '/')) continue;
    std::string folder = words[4] + path.substr(root.size());
    while (folder.ends_with('/')) folder.pop_back();
    return folder;
  }
  return {};
}

bool may_make_cgroups(const std::string& folder) {
  return ::access(folder.c_str(), W_OK | X_OK) == 0;
}

bool hands_down(const std::string& folder, std::string_view controller) {
  return names_controller(read_cgroup_file(folder, "cgroup.subtree_control"), controller);
}

cgroup_places open_unified(const std::string& folder) {
  cgroup_places opened{2, folder, folder};
  if (!hands_down(folder, "memory")) {
    const std::string self = std::to_string(::getpid());
    if (!names_controller(read_cgroup_file(folder, "cgroup.controllers"), "memory") ||
        trim(read_cgroup_file(folder, "cgroup.procs")) != self)
      return {};
    const bool has_cpu = names_controller(read_cgroup_file(folder, "cgroup.controllers"), "cpu");
    const std::string leaf = join_path(folder, node_leaf);
    if ((::mkdir(leaf.c_str(), 0755) != 0 && errno != EEXIST) ||
        !write_cgroup_file(leaf, "cgroup.procs", self) ||
        !write_cgroup_file(folder, "cgroup.subtree_control", has_cpu ? "+memory +cpu" : "+memory")) {
      close_cgroups(opened);
      return {};
    }
    if (has_cpu) return opened;
  }
  if (!hands_down(folder, "cpu")) opened.cpu.clear();
  return opened;
}

}  // namespace

std::string read_cgroup_file(const std::string& folder, std::string_view name) try {
  return read_file(join_path(folder, name));
} catch (const std::system_error&) {
  return {};
}

bool write_cgroup_file(const std::string& folder, std::string_view name, std::string_view text) {
  const descriptor file(::open(join_path(folder, name).c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  return ::write(file.get(), text.data(), text.size()) == std::ssize(text);
}

void remove_cgroup(const std::string& folder) {
  if (::rmdir(folder.c_str()) == 0 || errno != EBUSY) return;
  const descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (const std::string& name : list_folder(opened.get())) remove_cgroup(join_path(folder, name));
  ::rmdir(folder.c_str());
}

cgroup_places locate_cgroups(std::string_view membership, std::string_view mounts) {
  // A controller is in one hierarchy only, and version 1 lists those that it has.
  if (std::string memory = cgroup_folder(membership, mounts, "memory"); !memory.empty())
    return {1, std::move(memory), cgroup_folder(membership, mounts, "cpu")};
  const std::string unified = cgroup_folder(membership, mounts, "");
  return {unified.empty() ? 0 : 2, unified, unified};
}

cgroup_places open_cgroups(cgroup_places own, bool restarted) {
  if (own.version == 2 && restarted && last_component(own.memory) == node_leaf)
    own.memory = folder_of(own.memory);
  if (own.version == 0 || !may_make_cgroups(own.memory)) return {};
  if (own.version == 2) return open_unified(own.memory);
  if (!may_make_cgroups(own.cpu)) own.cpu.clear();
  return own;
}

void close_cgroups(const cgroup_places& opened) {
  const std::string leaf = join_path(opened.memory, node_leaf);
  if (opened.version != 2 || ::access(leaf.c_str(), F_OK) != 0) return;
  write_cgroup_file(opened.memory, "cgroup.subtree_control", "-memory -cpu");
  for (const std::string& pid : split_list(read_cgroup_file(leaf, "cgroup.procs")))
    write_cgroup_file(opened.memory, "cgroup.procs", pid);
  ::rmdir(leaf.c_str());
}

void sweep_cgroups(const cgroup_places& opened) {
  const std::string prefix = std::string(cgroup_prefix) += keeper_home_prefix;
  for (const std::string* place : {&opened.memory, &opened.cpu}) {
    const descriptor parent(::open(place->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    for (const std::string& name : list_folder(parent.get())) {
      if (!name.starts_with(prefix)) continue;
      const descriptor group(::openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
      if (::flock(group.get(), LOCK_EX | LOCK_NB) == 0) remove_cgroup(join_path(*place, name));
    }
  }
}

void claim_node_cgroups(bool restarted) {
  claimed_places =
      open_cgroups(locate_cgroups(read_proc("self/cgroup"), read_proc("self/mountinfo")), restarted);
  sweep_cgroups(claimed_places);
}

const cgroup_places& node_cgroups() {
  return claimed_places;
}

}  // namespace troupe::process
