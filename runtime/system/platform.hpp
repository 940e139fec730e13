#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// This machine's facts, spelled as HTCondor advertises them. Each group is detected when first asked for, and
// kept. Nothing here waits on DNS.
namespace troupe {

/// From uname(2).
struct kernel_facts {
  std::string arch;      ///< Arch: "X86_64", "aarch64", "ppc64le".
  std::string opsys;     ///< OpSys and OpSysLegacy: "LINUX".
  std::string sysname;   ///< UtsnameSysname.
  std::string nodename;  ///< UtsnameNodename.
  std::string release;   ///< UtsnameRelease and KernelVersion.
  std::string version;   ///< UtsnameVersion.
  std::string machine;   ///< UtsnameMachine.
};

/// From /etc/os-release.
struct distribution_facts {
  std::string name;              ///< OpSysName: "Debian".
  std::string short_name;        ///< OpSysShortName: "Debian".
  std::string long_name;         ///< OpSysLongName: "Debian GNU/Linux 12 (bookworm)".
  std::string name_and_version;  ///< OpSysAndVer: "Debian12".
  int major_version = 0;         ///< OpSysMajorVer: 12.
  int version = 0;               ///< OpSysVer: 1200, or 2204 for Ubuntu 22.04.
};

/// From /proc/cpuinfo.
struct processor_facts {
  std::string microarch;           ///< Microarch: "x86_64-v3". Empty on other architectures.
  std::vector<std::string> flags;  ///< Those that HTCondor advertises, each as `has_FLAG = true`: "avx2".
  std::string model_name;
  int family = 0;     ///< CPUFamily.
  int model = 0;      ///< CPUModelNumber.
  int cache_kib = 0;  ///< CPUCacheSize.
};

struct host_names {
  std::string short_name;  ///< Up to the first dot.
  std::string full_name;   ///< Machine. It has a domain if the kernel's name or /etc/hosts gives one.
};

const kernel_facts& this_kernel();
const distribution_facts& this_distribution();
const processor_facts& this_processor();
const host_names& this_host();

/// The CPUs within this process's affinity and its cgroups' quotas. At least 1.
int detected_cpus();

/// Physical memory within this process's cgroups' limits.
std::int64_t detected_memory_mib();

/// What an ordinary user may still write under `folder`. Throws std::system_error.
std::int64_t free_disk_kib(const std::filesystem::path& folder);

/// Over the last minute.
double load_average();

// The readers behind the facts, for any machine's files.
distribution_facts parse_os_release(std::string_view text);
processor_facts parse_cpuinfo(std::string_view text);
host_names qualify_host(std::string_view name, std::string_view hosts_file);

/// The tightest limits on a cgroup and its ancestors. 0 means none.
struct cgroup_limits {
  int cpus = 0;
  std::int64_t memory_mib = 0;
};

/// `membership` is the text of /proc/PID/cgroup, version 1 or 2, and `mount` is normally /sys/fs/cgroup.
cgroup_limits read_cgroup_limits(std::string_view membership, const std::filesystem::path& mount);

}  // namespace troupe
