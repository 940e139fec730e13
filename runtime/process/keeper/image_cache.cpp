#include "runtime/process/keeper/image_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <functional>
#include <tuple>
#include <vector>

#include "runtime/process/folders.hpp"
#include "runtime/process/keeper/cache_folder.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/store_reserve.hpp"

namespace troupe::process {
namespace {

/// Each image locks one byte of it.
constexpr const char* image_locks = "locks";

/// Distinct texts stay distinct, and none holds a '+' or a '/'.
std::string as_file_name(std::string_view text) {
  std::string name;
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) != 0 ||
                       std::string_view("-_.:@").find(static_cast<char>(c)) != std::string_view::npos;
    name += plain ? std::string(1, static_cast<char>(c)) : c == '/' ? "," : fmt::format("%{:02x}", c);
  }
  return name;
}

}  // namespace

cached_image::cached_image(const std::string& execute_folder, const std::string& user,
                           const std::string& image, std::int64_t cache_bytes)
    : key_(as_file_name(user) + '+' + as_file_name(image)), cache_bytes_(cache_bytes) {
  if (cache_bytes <= 0) return;
  const root_file_rights rights;
  folder_ = open_cache_folder(join_path(execute_folder, folder_name));
  lock_ = descriptor(::openat(folder_.get(), image_locks, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  struct flock byte {};
  byte.l_type = F_WRLCK;
  byte.l_start = static_cast<off_t>(std::hash<std::string>{}(key_) >> 2);
  byte.l_len = 1;
  if (::fcntl(lock_.get(), F_OFD_SETLKW, &byte) != 0) folder_.reset();
}

bool cached_image::link_to(int folder, const char* name) const {
  const root_file_rights rights;
  ::utimensat(folder_.get(), key_.c_str(), nullptr, 0);
  return ::linkat(folder_.get(), key_.c_str(), folder, name, 0) == 0;
}

void cached_image::store(int file) const {
  struct stat facts {};
  if (!folder_ || ::fstat(file, &facts) != 0) return;
  const root_file_rights rights;
  const std::string part_name = key_ + "+part";
  for (const std::string* old : {&key_, &part_name}) ::unlinkat(folder_.get(), old->c_str(), 0);
  if (facts.st_size > cache_bytes_) return;
  evict_down_to(cache_bytes_ - facts.st_size);
  if (facts.st_size > room_beside_store(folder_.get(), disk_use::lasting)) return;

  constexpr mode_t readable = S_IRUSR | S_IRGRP | S_IROTH;
  const descriptor part(
      ::openat(folder_.get(), part_name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, readable));
  off_t copied = 0;
  while (copied<facts.st_size&& ::sendfile(part.get(), file, &copied,
                                           static_cast<std::size_t>(facts.st_size - copied))> 0) {
  }
  if (copied != facts.st_size || ::fchmod(part.get(), readable) != 0 || ::fsync(part.get()) != 0 ||
      ::renameat(folder_.get(), part_name.c_str(), folder_.get(), key_.c_str()) != 0) {
    ::unlinkat(folder_.get(), part_name.c_str(), 0);
  }
}

void cached_image::evict_down_to(std::int64_t bytes) const {
  std::vector<std::tuple<time_t, long, std::int64_t, std::string>> images;
  for (std::string& name : list_folder(folder_.get())) {
    struct stat facts {};
    if (name != image_locks && ::fstatat(folder_.get(), name.c_str(), &facts, 0) == 0)
      images.emplace_back(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, facts.st_size, std::move(name));
  }
  std::ranges::sort(images, std::greater<>());
  for (const auto& [seconds, nanoseconds, size, name] : images) {
    bytes -= size;
    if (bytes < 0) ::unlinkat(folder_.get(), name.c_str(), 0);
  }
}

}  // namespace troupe::process
