#include "runtime/process/keeper/job_cgroup.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <tuple>
#include <utility>

#include "runtime/process/launch/identity.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

/// The number after `key` in a file of "KEY NUMBER" lines, or with no key the file's one number.
std::int64_t cgroup_figure(const descriptor& file, std::string_view key = {}) {
  std::array<char, 256> buffer{};
  const ssize_t count = std::max<ssize_t>(::pread(file.get(), buffer.data(), buffer.size(), 0), 0);
  const auto words = split_list({buffer.data(), static_cast<std::size_t>(count)});
  auto found = key.empty() ? words.begin() : std::ranges::find(words, key);
  if (!key.empty() && found != words.end()) ++found;
  return found == words.end() ? 0 : to_integer(*found).value_or(0);
}

descriptor open_control(const std::string& folder, std::string_view name, int flags) {
  return descriptor(::open(join_path(folder, name).c_str(), flags | O_CLOEXEC));
}

}  // namespace

job_cgroup::job_cgroup(const cgroup_places& places, const std::string& name, job_limits limits)
    : version_(places.version),
      limits_(limits),
      memory_(join_path(places.memory, name)),
      cpu_(places.cpu.empty() ? "" : join_path(places.cpu, name)) {
  const root_file_rights rights;
  if (limits.memory_mib > 0 && make(memory_)) limit_memory();
}

job_cgroup::~job_cgroup() {
  const root_file_rights rights;
  for (const std::string& folder : made_) remove_cgroup(folder);
}

bool job_cgroup::make(const std::string& folder) {
  if (std::ranges::count(made_, folder) > 0) return true;
  if (::mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST) return false;
  made_.push_back(folder);
  return ::flock(locks_.emplace_back(open_control(folder, ".", O_RDONLY)).get(), LOCK_EX | LOCK_NB) == 0;
}

void job_cgroup::limit_memory() {
  const std::string bytes = std::to_string(limits_.memory_mib << 20);
  const bool unified = version_ == 2;
  limits_memory_ = write_cgroup_file(memory_, unified ? "memory.max" : "memory.limit_in_bytes", bytes);
  // Swapping would let a job that is too large crawl on. A kernel that does not count swap lacks the files.
  write_cgroup_file(memory_, unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes",
                    unified ? "0" : bytes);
  if (unified) write_cgroup_file(memory_, "memory.oom.group", "1");
  // To move one's own thread by `tasks` takes no global lock.
  entrance_ = open_control(memory_, unified ? "cgroup.procs" : "tasks", O_WRONLY);
  events_ = open_control(memory_, unified ? "memory.events" : "memory.oom_control", O_RDONLY);
  charged_ = open_control(memory_, unified ? "memory.current" : "memory.usage_in_bytes", O_RDONLY);
}

bool job_cgroup::suits(job_limits limits) const {
  // What a job left in /dev/shm stays charged here, and cannot be reclaimed.
  return limits == limits_ && (!limits_memory_ || cgroup_figure(charged_) <= (limits.memory_mib << 20) / 16);
}

void job_cgroup::join() const {
  std::ignore = ::write(entrance_.get(), "0", 1);
}

void job_cgroup::weigh(pid_t pid) {
  const root_file_rights rights;
  if (pid <= 1 || cpu_.empty() || !make(cpu_)) return;
  if (!std::exchange(has_weight_, true)) {
    // For each CPU, the kernel's default weight.
    const std::int64_t weight = version_ == 2 ? std::min<std::int64_t>(100 * limits_.cpus, 10'000)
                                              : std::min<std::int64_t>(1024 * limits_.cpus, 262'144);
    write_cgroup_file(cpu_, version_ == 2 ? "cpu.weight" : "cpu.shares", std::to_string(weight));
  }
  const bool was_born_there = cpu_ == memory_ && limits_memory_;
  if (!was_born_there) write_cgroup_file(cpu_, "cgroup.procs", std::to_string(pid));
}

bool job_cgroup::ran_out() const {
  if (!limits_memory_ || cgroup_figure(events_, "oom_kill") == 0) return false;
  // That also counts the victims of a machine that has run out.
  if (version_ == 2) return cgroup_figure(events_, "oom") > 0;
  const std::int64_t peak = cgroup_figure(open_control(memory_, "memory.max_usage_in_bytes", O_RDONLY));
  return peak >= (limits_.memory_mib << 20) / 16 * 15;
}

}  // namespace troupe::process
