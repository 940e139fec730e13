#include "runtime/process/store_reserve.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "runtime/process/failures.hpp"
#include "runtime/system/nearest_existing.hpp"

namespace troupe::process {

namespace {

dev_t store_device = 0;
std::int64_t store_reserve_bytes = 0;

}  // namespace

void set_store_reserve(const std::filesystem::path& folder, std::int64_t bytes) {
  struct stat facts {};
  ::stat(nearest_existing(folder).c_str(), &facts);
  store_device = facts.st_dev;
  store_reserve_bytes = bytes;
}

std::int64_t room_beside_store(int fd, disk_use use) {
  struct stat facts {};
  struct statvfs disk {};
  // A file system with no size has no count of free blocks either.
  if (store_reserve_bytes <= 0 || ::fstat(fd, &facts) != 0 || facts.st_dev != store_device ||
      !(S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode)) || ::fstatvfs(fd, &disk) != 0 ||
      disk.f_blocks == 0) {
    return INT64_MAX;
  }
  const auto in_bytes = [&](fsblkcnt_t blocks) { return static_cast<std::int64_t>(blocks * disk.f_frsize); };
  const std::int64_t reserve = std::min(store_reserve_bytes, in_bytes(disk.f_blocks / 4));
  return in_bytes(disk.f_bavail) - (use == disk_use::lasting ? reserve : reserve / 2);
}

void spare_store_reserve(int fd, std::size_t bytes, disk_use use, const std::string& name) {
  if (std::cmp_less_equal(bytes, room_beside_store(fd, use))) return;
  throw_error(ENOSPC, "cannot write " + name + ", because " + store_reserve_cause);
}

}  // namespace troupe::process
