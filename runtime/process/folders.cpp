#include "runtime/process/folders.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "runtime/process/paths.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {
namespace {

descriptor open_subfolder(int parent, const std::string& name) {
  return descriptor(::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

enum class removal : std::uint8_t { gone, has_contents, refused };

/// Removes a file or an empty folder. Any other folder is made accessible.
removal remove_entry(int parent, const std::string& name) {
  if (::unlinkat(parent, name.c_str(), 0) == 0 || errno == ENOENT) return removal::gone;
  if (::unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0) return removal::gone;
  if (errno != ENOTEMPTY && errno != EEXIST) return removal::refused;
  // Root needs no rights, and must not be led to change another file's.
  if (::geteuid() != 0) ::fchmodat(parent, name.c_str(), S_IRWXU, 0);
  return removal::has_contents;
}

/// Moves a folder up into `top` under an unused name, which it returns; an empty name if it cannot.
std::string lift_folder(int parent, const std::string& name, int top, std::uint64_t& lifted) {
  for (;;) {
    std::string new_name = fmt::format(".removing-{}", lifted++);
    if (::renameat(parent, name.c_str(), top, new_name.c_str()) == 0) return new_name;
    if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR) return {};
  }
}

std::int64_t blocks_below(int folder, int depth_left, int& entries_left) {
  std::int64_t blocks = 0;
  for (const auto& name : list_folder(folder)) {
    if (--entries_left < 0) break;
    struct stat facts {};
    if (::fstatat(folder, name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0) continue;
    blocks += facts.st_blocks;
    if (S_ISDIR(facts.st_mode) && depth_left > 0) {
      blocks += blocks_below(open_subfolder(folder, name).get(), depth_left - 1, entries_left);
    }
  }
  return blocks;
}

}  // namespace

std::vector<std::string> list_folder(int folder) {
  // readdir would cost each keeper 32 KiB of heap.
  alignas(dirent64) std::array<char, 2048> buffer;
  std::vector<std::string> names;
  ::lseek(folder, 0, SEEK_SET);
  ssize_t size = 0;
  while ((size = ::getdents64(folder, buffer.data(), buffer.size())) > 0) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      at += entry->d_reclen;
    }
  }
  if (size == 0) errno = 0;
  return names;
}

// Deep folders are lifted to the top rather than descended into, so depth costs no stack and no descriptors,
// and no mount point is crossed.
bool remove_tree(int parent, const std::string& name) {
  if (const auto first = remove_entry(parent, name); first != removal::has_contents) {
    return first == removal::gone;
  }
  const descriptor top = open_subfolder(parent, name);
  std::uint64_t lifted = 0;
  for (auto pending = list_folder(top.get()); !pending.empty();) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    if (remove_entry(top.get(), next) != removal::has_contents) continue;
    const descriptor folder = open_subfolder(top.get(), next);
    for (const auto& child : list_folder(folder.get())) {
      if (remove_entry(folder.get(), child) != removal::has_contents) continue;
      auto moved = lift_folder(folder.get(), child, top.get(), lifted);
      if (!moved.empty()) pending.push_back(std::move(moved));
    }
    ::unlinkat(top.get(), next.c_str(), AT_REMOVEDIR);
  }
  return ::unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0;
}

bool remove_tree(const std::string& path) {
  const descriptor parent(::open(folder_of(path).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  return remove_tree(parent.get(), std::string(last_component(path)));
}

std::int64_t disk_usage_kib(int folder) {
  int entries_left = 100'000;
  return blocks_below(folder, 64, entries_left) / 2;
}

}  // namespace troupe::process
