// What the node needs of its machine.

#include <dlfcn.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <tuple>

#include "cli/doctor/checks.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/nearest_existing.hpp"
#include "runtime/system/platform.hpp"

namespace troupe::cli::doctor {

namespace {

void check_file_system(std::string_view knob, const std::filesystem::path& standing, const std::string& named,
                       findings& found) {
  constexpr std::int64_t scant_mib = 1024;
  const std::string elsewhere = fmt::format("set {} to a folder on", knob);
  const std::int64_t free_mib = free_disk_kib(standing) / 1024;
  const std::string room = fmt::format("{} has {} MiB free", named, free_mib);
  if (free_mib >= scant_mib) {
    found.ok(room);
  } else if (free_mib > 0) {
    found.warning(room, fmt::format("Make room, or {} a larger disk.", elsewhere));
  } else {
    found.problem(room, fmt::format("Make room, or {} a larger disk.", elsewhere));
  }

  struct statfs disk {};
  if (::statfs(standing.c_str(), &disk) != 0) return;
  if (knob == "EXECUTE" && (disk.f_flags & ST_NOEXEC) != 0) {
    found.problem(named + " is mounted noexec, so a job's program cannot run there",
                  fmt::format("Mount it with exec, or {} another disk.", elsewhere));
  }
  if (knob != "SPOOL") return;
  if (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC)
    found.warning(named + " is in memory, so a reboot loses the queue", "Set SPOOL to a folder on a disk.");
  if (disk.f_type == NFS_SUPER_MAGIC)
    found.warning(named + " is on NFS, where each commit is slow", "Set SPOOL to a folder on a local disk.");
}

void check_folder(const patient& node, const char* knob, findings& found) {
  namespace fs = std::filesystem;
  const bool is_machines = knob == std::string_view("EXECUTE") && node.roles.contains(actors::role::startd);
  const fs::path folder = (is_machines ? node.knobs.for_subsystem("STARTD") : node.knobs).string(knob);
  const fs::path standing = nearest_existing(folder);
  const std::string named = fmt::format("{} {}", knob, folder.native());
  if (!is_directory(standing)) {
    return found.problem(fmt::format("{}: {} is not a folder", named, standing.native()),
                         fmt::format("Move it away, or set {} to a folder.", knob));
  }
  if (node.is_ours && ::eaccess(standing.c_str(), W_OK | X_OK) != 0) {
    const std::string account = user_name(::geteuid());
    return found.problem(
        fmt::format("{}: {} may not write in {}", named, account, standing.native()),
        fmt::format("Run the node as root, give the folder to {}, or set {} to one of theirs.", account,
                    knob));
  }
  const fs::perms mode = status(standing).permissions();
  if (exists(folder) && (mode & (fs::perms::others_write | fs::perms::sticky_bit)) == fs::perms::others_write)
    found.problem(named + " can be changed by every account", "Run: chmod o-w " + folder.string());
  check_file_system(knob, standing, named, found);
}

void check_resource_limits(const patient& node, findings& found) {
  const auto limit_of = [](auto resource) {
    rlimit limit{};
    ::getrlimit(resource, &limit);
    return limit;
  };
  // A node raises its limit of open files to the hard one.
  const rlim_t files = limit_of(RLIMIT_NOFILE).rlim_max;
  if (constexpr rlim_t ample = 16384; files < ample) {
    found.warning(
        fmt::format("at most {} open files; each running job, client and link takes some", files),
        fmt::format("Raise nofile to {} in /etc/security/limits.conf, or LimitNOFILE in the unit.", ample));
  } else {
    found.ok(fmt::format("{} open files", files));
  }
  // A keeper and a job for each CPU, and the node's own threads and helpers.
  const auto wanted =
      static_cast<rlim_t>(2 * node.knobs.for_subsystem("STARTD").integer("NUM_CPUS", 0) + 256);
  if (const rlim_t most = limit_of(RLIMIT_NPROC).rlim_cur; most < wanted && ::geteuid() != 0) {
    found.warning(
        fmt::format("at most {} processes and threads", most),
        fmt::format("Raise it with 'ulimit -u {}', or nproc in /etc/security/limits.conf.", wanted));
  }
  for (const auto& [resource, what, flag] : {std::tuple{RLIMIT_FSIZE, "the size of a file", 'f'},
                                             {RLIMIT_CPU, "CPU time", 't'},
                                             {RLIMIT_AS, "address space", 'v'}}) {
    if (limit_of(resource).rlim_cur == RLIM_INFINITY) continue;
    found.warning(fmt::format("{} is limited, for the node and its jobs", what),
                  fmt::format("Run 'ulimit -{} unlimited' before the node starts.", flag));
  }
}

}  // namespace

void check_folders(const patient& node, findings& found) {
  for (const char* knob : {"LOCAL_DIR", "LOG", "SPOOL", "EXECUTE"}) check_folder(node, knob, found);
  std::error_code hidden;
  if (exists(std::filesystem::path(node.knobs.string("SPOOL")) / "job_queue.log", hidden)) {
    found.problem(fmt::format("SPOOL {} belongs to HTCondor", node.knobs.string("SPOOL")),
                  "Give Troupe a LOCAL_DIR and a SPOOL of its own, in a file that TROUPE_CONFIG names.");
  }
  if (!node.is_ours)
    found.warning("the node is another account's, so its rights are not checked",
                  "Run this as that account.");
}

void check_limits(const patient& node, findings& found) {
  if (node.is_ours) check_resource_limits(node, found);
  if (!descriptor(static_cast<int>(::syscall(SYS_pidfd_open, ::getpid(), 0)))) {
    found.problem(
        fmt::format("Linux {} refuses pidfd_open, which stops and restarts need", this_kernel().release),
        "Use Linux 5.3 or later; in a container, allow that system call.");
  }
  if (!node.roles.contains(actors::role::startd)) return;
  const config::settings machine = node.knobs.for_subsystem("STARTD");
  const std::int64_t offered_mib = machine.integer("MEMORY") - machine.integer("RESERVED_MEMORY");
  if (offered_mib > detected_memory_mib()) {
    found.warning(fmt::format("jobs are offered {} MiB of memory, and there are {}", offered_mib,
                              detected_memory_mib()),
                  "Lower MEMORY, or remove the setting.");
  } else {
    found.ok(fmt::format("{} CPUs and {} MiB for jobs", machine.integer("NUM_CPUS"), offered_mib));
  }
  if (::dlopen("libcurl.so.4", RTLD_LAZY) == nullptr)
    found.warning("libcurl.so.4 is missing, so no input can come from a URL", "Install libcurl.");
}

}  // namespace troupe::cli::doctor
