#include "runtime/process/keeper/input_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <tuple>

#include "runtime/process/folders.hpp"
#include "runtime/process/keeper/cache_folder.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/store_reserve.hpp"

namespace troupe::process {
namespace {

constexpr const char* tally_name = "tally";
constexpr const char* part_suffix = ".part";

bool try_lock(const descriptor& file) {
  return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0;
}

/// The kernel's own file times are too coarse to order two uses.
void mark_used(int file) {
  std::array<timespec, 2> times{timespec{0, UTIME_OMIT}};
  ::clock_gettime(CLOCK_REALTIME, &times[1]);
  ::futimens(file, times.data());
}

}  // namespace

input_cache::input_cache(const std::string& execute_folder, input_options options)
    : path_(join_path(execute_folder, folder_name)), options_(std::move(options)) {}

/// Empty if the two make no file name. A version holds no '+', so no two users share a key.
std::string input_cache::key_for(const std::string& version) const {
  std::string key = version + '+' + options_.user + '+';
  const bool fits = version.find_first_not_of("0123456789abcdef-") == std::string::npos &&
                    key.size() + std::string_view(part_suffix).size() <= NAME_MAX && stays_inside(key) &&
                    key.find('/') == std::string::npos;
  return fits ? key : "";
}

descriptor input_cache::open_entry(const std::string& name, int flags) const {
  return descriptor(::openat(folder_.get(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

descriptor input_cache::lock_tally() {
  if (!folder_) folder_ = open_cache_folder(path_);
  descriptor tally = open_entry(tally_name, O_RDWR | O_CREAT);
  if (::flock(tally.get(), LOCK_EX) != 0) tally.reset();
  return tally;
}

input_cache::answer input_cache::look_up(const std::string& version, std::int64_t size) {
  const std::string key = key_for(version);
  if (key.empty() || size > options_.cache_bytes) return {};
  const root_file_rights rights;
  const descriptor tally = lock_tally();
  if (!tally) return {};

  struct stat facts {};
  descriptor whole = open_entry(key, O_RDONLY);
  if (whole && ::fstat(whole.get(), &facts) == 0 && facts.st_size == size) {
    mark_used(whole.get());
    return {verdict::present, std::move(whole)};
  }
  const std::string part_name = key + part_suffix;
  if (const descriptor earlier = open_entry(part_name, O_RDONLY)) {
    if (!try_lock(earlier)) return {verdict::coming};
    ::unlinkat(folder_.get(), part_name.c_str(), 0);
  }
  if (!make_room(tally.get(), size)) return {};
  descriptor part = open_entry(part_name, O_RDWR | O_CREAT | O_EXCL);
  // At its full length from the start, so that a count of the folder includes what is yet to come.
  if (!try_lock(part) || ::ftruncate(part.get(), size) != 0) return {};
  return {verdict::ours_to_fill, std::move(part)};
}

void input_cache::settle(const std::string& version, int file, bool keep) {
  const std::string key = key_for(version);
  const std::string part_name = key + part_suffix;
  const root_file_rights rights;
  const descriptor tally = lock_tally();
  mark_used(file);
  if (!keep || ::renameat(folder_.get(), part_name.c_str(), folder_.get(), key.c_str()) != 0) {
    ::unlinkat(folder_.get(), part_name.c_str(), 0);
  }
}

bool input_cache::make_room(int tally, std::int64_t size) {
  std::int64_t used = 0;
  std::ignore = ::pread(tally, &used, sizeof used, 0);
  struct statvfs disk {};
  if (::fstatvfs(folder_.get(), &disk) != 0) return false;
  // The job's copy needs as much again.
  const std::int64_t spare = std::min(static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize),
                                      room_beside_store(folder_.get(), disk_use::lasting)) -
                             2 * size;
  const std::int64_t most = std::min(options_.cache_bytes - size, used + spare);
  // A tenth more than is needed, so that few fills pay for listing the folder.
  if (used > most && most >= 0) used = evict_down_to(most - most / 10);
  const bool fits = used <= most;
  if (fits) used += size;
  return ::pwrite(tally, &used, sizeof used, 0) == sizeof used && fits;
}

/// Returns the bytes that are left, which fills in progress may keep above the aim.
std::int64_t input_cache::evict_down_to(std::int64_t bytes) {
  std::vector<std::tuple<time_t, long, std::string, std::int64_t>> whole;
  std::int64_t used = 0;
  for (auto& name : list_folder(folder_.get())) {
    struct stat facts {};
    if (name == tally_name || ::fstatat(folder_.get(), name.c_str(), &facts, 0) != 0) continue;
    const bool is_part = name.ends_with(part_suffix);
    if (is_part && try_lock(open_entry(name, O_RDONLY))) {
      ::unlinkat(folder_.get(), name.c_str(), 0);
      continue;
    }
    used += facts.st_size;
    if (!is_part)
      whole.emplace_back(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, std::move(name), facts.st_size);
  }
  std::ranges::sort(whole);
  for (const auto& [seconds, nanoseconds, name, size] : whole) {
    if (used <= bytes) break;
    if (::unlinkat(folder_.get(), name.c_str(), 0) == 0) used -= size;
  }
  return used;
}

}  // namespace troupe::process
