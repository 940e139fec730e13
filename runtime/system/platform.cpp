#include "runtime/system/platform.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>

#include "runtime/system/text.hpp"

namespace troupe {

namespace {

/// A machine that lacks one of these files lacks the facts in it.
std::string text_or_nothing(const std::filesystem::path& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

/// The number that `text` starts with, or 0.
template <class Integer>
Integer leading_number(std::string_view text) {
  Integer number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// The value on the first line that reads `KEY SIGN VALUE`.
std::string field_of(std::string_view text, std::string_view key, char sign) {
  for (const std::string_view line : split_list(text, "\n")) {
    const auto at = line.find(sign);
    if (at != std::string_view::npos && trim(line.substr(0, at)) == key) {
      return std::string(trim(line.substr(at + 1)));
    }
  }
  return "";
}

std::string condor_arch(std::string_view machine) {
  if (machine == "x86_64" || machine == "ppc64") return to_upper(machine);
  if (machine.starts_with('i') && machine.ends_with("86")) return "INTEL";
  return std::string(machine);
}

std::string distribution_name(std::string_view long_name) {
  static constexpr std::pair<std::string_view, std::string_view> names[] = {
      {"red hat", "RedHat"},     {"fedora", "Fedora"},     {"ubuntu", "Ubuntu"}, {"debian", "Debian"},
      {"scientific", "SL"},      {"centos", "CentOS"},     {"rocky", "Rocky"},   {"almalinux", "AlmaLinux"},
      {"amazon", "AmazonLinux"}, {"opensuse", "openSUSE"}, {"suse", "SUSE"},
  };
  const std::string lower = to_lower(long_name);
  for (const auto& [mark, name] : names) {
    if (lower.find(mark) != std::string::npos) return std::string(name);
  }
  return "LINUX";
}

/// The kernel computes each processor's entry on demand, which is slow on a large machine.
std::string first_processor_entry() {
  std::ifstream file("/proc/cpuinfo");
  std::string entry;
  for (std::string line; std::getline(file, line) && !line.empty();) entry.append(line).append("\n");
  return entry;
}

template <class Integer>
void tighten(Integer& limit, std::int64_t other) {
  if (other > 0 && (limit == 0 || other < limit)) limit = static_cast<Integer>(other);
}

/// Reads the files of both versions. "max" and -1 mean no limit, and come out as 0 or less.
void tighten_by_folder(cgroup_limits& limits, const std::filesystem::path& folder) {
  auto quota = split_list(text_or_nothing(folder / "cpu.max"));
  if (quota.empty()) {
    quota = split_list(text_or_nothing(folder / "cpu.cfs_quota_us") +
                       text_or_nothing(folder / "cpu.cfs_period_us"));
  }
  if (const auto period = quota.size() == 2 ? leading_number<std::int64_t>(quota[1]) : 0; period > 0) {
    tighten(limits.cpus, (leading_number<std::int64_t>(quota[0]) + period - 1) / period);
  }
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    const auto bytes = leading_number<std::int64_t>(text_or_nothing(folder / file));
    // Version 1 spells "no limit" as a number near 2^63.
    if (bytes < std::int64_t{1} << 62) tighten(limits.memory_mib, bytes >> 20);
  }
}

const cgroup_limits& own_limits() {
  static const cgroup_limits limits =
      read_cgroup_limits(text_or_nothing("/proc/self/cgroup"), "/sys/fs/cgroup");
  return limits;
}

}  // namespace

distribution_facts parse_os_release(std::string_view text) {
  const auto field = [&](std::string_view key) {
    std::string value = field_of(text, key, '=');
    std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    return value;
  };
  distribution_facts facts;
  facts.long_name = field("PRETTY_NAME");
  if (facts.long_name.empty()) facts.long_name = "Unknown";
  facts.name = facts.short_name = distribution_name(facts.long_name);
  const auto parts = split_list(field("VERSION_ID"), ".");
  facts.major_version = parts.empty() ? 0 : leading_number<int>(parts[0].substr(0, 6));
  facts.version =
      facts.major_version * 100 + (parts.size() > 1 ? leading_number<int>(parts[1].substr(0, 2)) : 0);
  facts.name_and_version = facts.name + std::to_string(facts.major_version);
  return facts;
}

processor_facts parse_cpuinfo(std::string_view text) {
  processor_facts facts;
  facts.model_name = field_of(text, "model name", ':');
  facts.family = leading_number<int>(field_of(text, "cpu family", ':'));
  facts.model = leading_number<int>(field_of(text, "model", ':'));
  facts.cache_kib = leading_number<int>(field_of(text, "cache size", ':'));

  const auto present = split_list(field_of(text, "flags", ':'));
  const auto has = [&](const std::string& flag) { return std::ranges::find(present, flag) != present.end(); };
  for (const auto& flag : split_list("avx avx2 avx512_vnni avx512dq avx512f sse4_1 sse4_2 ssse3")) {
    if (has(flag)) facts.flags.push_back(flag);
  }
  // What each level of the x86-64 psABI adds, in the kernel's names.
  int level = 0;
  for (const char* needed :
       {"lm", "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3", "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave",
        "avx512bw avx512cd avx512dq avx512f avx512vl"}) {
    if (!std::ranges::all_of(split_list(needed), has)) break;
    facts.microarch = "x86_64-v" + std::to_string(++level);
  }
  return facts;
}

host_names qualify_host(std::string_view name, std::string_view hosts_file) {
  host_names names{std::string(name.substr(0, name.find('.'))), std::string(name)};
  if (names.short_name != name) return names;
  const std::string qualified = names.short_name + '.';
  for (const std::string_view line : split_list(hosts_file, "\n")) {
    const auto words = split_list(line.substr(0, line.find('#')), " \t");
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (istarts_with(words[i], qualified)) return {names.short_name, words[i]};
    }
  }
  return names;
}

cgroup_limits read_cgroup_limits(std::string_view membership, const std::filesystem::path& mount) {
  cgroup_limits limits;
  // Each line is NUMBER:CONTROLLERS:PATH, with no controllers in version 2.
  for (const std::string& line : split_list(membership, "\n")) {
    const auto first = line.find(':') + 1;
    const auto second = line.find(':', first);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first, second - first);
    const auto names = split_list(controllers);
    if (!names.empty() && std::ranges::count(names, "cpu") + std::ranges::count(names, "memory") == 0)
      continue;
    auto folder = mount / controllers;
    tighten_by_folder(limits, folder);
    for (const auto& step : split_list(line.substr(second + 1), "/"))
      tighten_by_folder(limits, folder /= step);
  }
  return limits;
}

const kernel_facts& this_kernel() {
  static const kernel_facts facts = [] {
    utsname name{};
    ::uname(&name);
    return kernel_facts{condor_arch(name.machine),
                        to_upper(name.sysname),
                        name.sysname,
                        name.nodename,
                        name.release,
                        name.version,
                        name.machine};
  }();
  return facts;
}

const distribution_facts& this_distribution() {
  static const distribution_facts facts = parse_os_release(text_or_nothing("/etc/os-release"));
  return facts;
}

const processor_facts& this_processor() {
  static const processor_facts facts = parse_cpuinfo(first_processor_entry());
  return facts;
}

const host_names& this_host() {
  static const host_names names = qualify_host(this_kernel().nodename, text_or_nothing("/etc/hosts"));
  return names;
}

int detected_cpus() {
  // One cpu_set_t holds 1,024 CPUs, and the kernel refuses a mask that is too small for the machine.
  std::array<cpu_set_t, 16> allowed{};
  ::sched_getaffinity(0, sizeof allowed, allowed.data());
  int cpus = CPU_COUNT_S(sizeof allowed, allowed.data());
  tighten(cpus, own_limits().cpus);
  return std::max(cpus, 1);
}

std::int64_t detected_memory_mib() {
  std::int64_t memory = (std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE)) >> 20;
  tighten(memory, own_limits().memory_mib);
  return memory;
}

std::int64_t free_disk_kib(const std::filesystem::path& folder) {
  return static_cast<std::int64_t>(std::filesystem::space(folder).available >> 10);
}

double load_average() {
  double load = 0;
  ::getloadavg(&load, 1);
  return load;
}

}  // namespace troupe
