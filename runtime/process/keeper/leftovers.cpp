#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "runtime/process/cgroups.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/process/keeper/input_cache.hpp"
#include "runtime/process/keeper/sandbox.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

/// The owners of abandoned sandboxes, by the sandbox's path.
using abandoned_sandboxes = std::map<std::string, uid_t, std::less<>>;

bool is_keeper_home(std::string_view name) {
  return name.starts_with(keeper_home_prefix) && name.size() == keeper_home_prefix.size() + 16 &&
         name.find_first_not_of("0123456789abcdef", keeper_home_prefix.size()) == std::string_view::npos;
}

/// A sandbox's name is random, so only its job's processes were started with it in their environment.
bool ran_in(const abandoned_sandboxes& sandboxes, const std::string& pid) {
  using namespace std::string_view_literals;
  constexpr auto variable = "\0_CONDOR_SCRATCH_DIR="sv;
  const std::string environment = '\0' + read_proc(pid + "/environ");
  const auto found = environment.find(variable);
  if (found == std::string::npos) return false;
  const auto home = sandboxes.find(std::string_view(environment.c_str() + found + variable.size()));
  struct stat facts {};
  return home != sandboxes.end() && ::stat(("/proc/" + pid).c_str(), &facts) == 0 &&
         facts.st_uid == home->second;
}

/// This also finds a process that has cleared its environment.
bool is_in_cgroup_of(const abandoned_sandboxes& sandboxes, const std::string& pid) {
  const std::string membership = read_proc(pid + "/cgroup");
  return std::ranges::any_of(sandboxes, [&](const auto& sandbox) {
    const std::string name = fmt::format("/{}{}\n", cgroup_prefix, last_component(folder_of(sandbox.first)));
    struct stat facts {};
    return membership.find(name) != std::string::npos && ::stat(("/proc/" + pid).c_str(), &facts) == 0 &&
           facts.st_uid == sandbox.second;
  });
}

/// Returns whether it found any.
bool kill_processes_of(const abandoned_sandboxes& sandboxes) {
  bool found = false;
  const descriptor proc(::open("/proc", O_RDONLY | O_CLOEXEC));
  for (const auto& name : list_folder(proc.get())) {
    const std::int64_t pid = to_integer(name).value_or(0);
    if (pid <= 1 || pid == ::getpid()) continue;
    // Opened before the check, so that the signal cannot reach a later process with the same id.
    const descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
    if (!process || !(ran_in(sandboxes, name) || is_in_cgroup_of(sandboxes, name))) continue;
    if (::syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0) != 0) continue;
    found = true;
    pollfd death{process.get(), POLLIN, 0};
    ::poll(&death, 1, 100);
  }
  return found;
}

}  // namespace

void remove_leftovers(const std::string& execute_folder) {
  std::error_code missing;
  const std::string folder = std::filesystem::canonical(execute_folder, missing);
  const descriptor execute(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Nothing in the cache was synced, so none of it can be trusted after a power cut.
  remove_tree(execute.get(), input_cache::folder_name);
  abandoned_sandboxes sandboxes;
  for (const auto& name : list_folder(execute.get())) {
    if (!is_keeper_home(name)) continue;
    const descriptor home(
        ::openat(execute.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat facts {};
    if (::flock(home.get(), LOCK_EX | LOCK_NB) != 0 || ::fstat(home.get(), &facts) != 0) continue;
    sandboxes.emplace(join_path(join_path(folder, name), sandbox_name), facts.st_uid);
  }
  if (sandboxes.empty()) return;
  // A process may fork before it is reached.
  for (int round = 0; round < 20; ++round) {
    if (!kill_processes_of(sandboxes)) break;
  }
  sweep_cgroups(node_cgroups());
  for (const auto& [path, owner] : sandboxes) remove_tree(folder_of(path));
}

}  // namespace troupe::process
