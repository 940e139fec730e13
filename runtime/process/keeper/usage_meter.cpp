#include "runtime/process/keeper/usage_meter.hpp"

#include <unistd.h>

#include <algorithm>

#include "runtime/process/process_tree.hpp"

namespace troupe::process {
namespace {

std::int64_t to_microseconds(const timeval& time) {
  return std::int64_t{time.tv_sec} * 1'000'000 + time.tv_usec;
}

/// Until execve the job's process is the keeper, so the kernel's peak is never below the keeper's own. Near
/// that floor it says nothing, and the pages that the job faulted in are the better figure.
std::int64_t peak_of_reaped_kib(const rusage& used) {
  rusage keeper{};
  ::getrusage(RUSAGE_SELF, &keeper);
  if (used.ru_maxrss > keeper.ru_maxrss + keeper.ru_maxrss / 4) return used.ru_maxrss;
  return std::min(used.ru_maxrss, (used.ru_minflt + used.ru_majflt) * (::sysconf(_SC_PAGESIZE) / 1024));
}

}  // namespace

void usage_meter::add_reaped(const rusage& used) {
  reaped_.user_cpu_us += to_microseconds(used.ru_utime);
  reaped_.system_cpu_us += to_microseconds(used.ru_stime);
  raise_to({.peak_memory_kib = peak_of_reaped_kib(used)});
}

std::int64_t usage_meter::sample() {
  const usage living = sample_descendants();
  raise_to(living);
  return living.peak_memory_kib;
}

void usage_meter::raise_to(const usage& living) {
  total_.user_cpu_us = std::max(total_.user_cpu_us, reaped_.user_cpu_us + living.user_cpu_us);
  total_.system_cpu_us = std::max(total_.system_cpu_us, reaped_.system_cpu_us + living.system_cpu_us);
  total_.peak_memory_kib = std::max(total_.peak_memory_kib, living.peak_memory_kib);
}

}  // namespace troupe::process
