#include "runtime/process/stream/file_version.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "runtime/process/process_tree.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

/// The time of the inode's last change is one that no user can set back.
std::string version_of(const struct stat& facts) {
  static const std::string boot(trim(read_proc("sys/kernel/random/boot_id")));
  return fmt::format("{}-{:x}-{:x}-{:x}-{:x}-{:x}", boot, facts.st_dev, facts.st_ino, facts.st_size,
                     facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

}  // namespace

std::string settled_version(int fd, struct stat& facts) {
  using namespace std::chrono;
  if (::fstat(fd, &facts) != 0) return {};
  std::string version = version_of(facts);
  // Some file systems count whole seconds, or even two; the others count the kernel's ticks.
  const nanoseconds grain = facts.st_ctim.tv_nsec == 0 ? 2s : 20ms;
  const nanoseconds age = system_clock::now().time_since_epoch() - seconds(facts.st_ctim.tv_sec) -
                          nanoseconds(facts.st_ctim.tv_nsec);
  if (age >= grain) return version;
  std::this_thread::sleep_for(std::min(grain, grain - age));
  return has_version(fd, version) ? version : "";
}

bool has_version(int fd, const std::string& version) {
  struct stat facts {};
  return ::fstat(fd, &facts) == 0 && version_of(facts) == version;
}

}  // namespace troupe::process
