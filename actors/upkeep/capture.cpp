#include "actors/upkeep/capture.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "actors/upkeep/file_bytes.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::upkeep {
namespace {

// So that no user's tree can fail the backup, by a path that is too long or by the folders that are open.
constexpr std::size_t longest_captured_path = 3000;
constexpr std::ptrdiff_t deepest_captured_path = 200;

/// What a file helper is still writing, or is deleting, has such a name.
bool is_passing_name(std::string_view name) {
  constexpr std::string_view prefix = ".troupe-";
  return name.starts_with(prefix) && name.size() == prefix.size() + 16;
}

std::string stamp_of(const struct stat& facts) {
  return fmt::format("{} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

}  // namespace

void capture::take_files() {
  for (const std::string_view part : file_parts) take(AT_FDCWD, node_ / part, std::string(part));
}

void capture::enter_in_place(const std::string& path, const struct stat& original) {
  struct stat facts = original;
  const bool is_folder = std::filesystem::is_directory(backup_ / path);
  facts.st_mode = is_folder ? S_IFDIR | 0700 : S_IFREG | (path == store_parts[1] ? 0644 : 0600);
  manifest_entry& entry = enter(path, facts);
  if (is_folder) {
    for (const auto& inner : std::filesystem::directory_iterator(backup_ / path))
      enter_in_place(fmt::format("{}/{}", path, inner.path().filename().native()), original);
    return;
  }
  file_digest digest = digest_file(open_file(backup_ / path, O_RDONLY).get(), path, INT64_MAX);
  entry.size = digest.size;
  entry.content = std::move(digest.sha256);
}

void capture::take(int parent, const std::string& name, const std::string& path) {
  if (path.size() > longest_captured_path || std::ranges::count(path, '/') > deepest_captured_path)
    return leave_out(path, "its path is too long");
  // The admin may have put a whole part elsewhere.
  const bool follows = parent == AT_FDCWD;
  const auto give_up = [&] {
    if (errno == ENOENT) return;
    if (follows || (errno != EACCES && errno != ELOOP && errno != ENXIO && errno != EINVAL))
      throw_errno("cannot read " + (node_ / path).native());
    leave_out(path, std::generic_category().message(errno));
  };
  struct stat facts {};
  if (::fstatat(parent, name.c_str(), &facts, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0) return give_up();
  if (S_ISLNK(facts.st_mode)) {
    std::array<char, PATH_MAX> target{};
    const auto length = ::readlinkat(parent, name.c_str(), target.data(), target.size());
    if (length < 0) return give_up();
    forget(path);
    enter(path, facts).content.assign(target.data(), static_cast<std::size_t>(length));
    return;
  }
  if (!S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode))
    return leave_out(path, "it is no file, folder or link");
  const descriptor opened(
      ::openat(parent, name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW)));
  if (!opened || ::fstat(opened.get(), &facts) != 0) return give_up();
  if (S_ISREG(facts.st_mode)) take_file(opened.get(), path, facts);
  if (S_ISDIR(facts.st_mode)) take_folder(opened.get(), path, facts);
}

void capture::take_file(int file, const std::string& path, const struct stat& facts) {
  std::string stamp = stamp_of(facts);
  if (const auto known = stamps_.find(path); known != stamps_.end() && known->second == stamp) return;
  forget(path);
  // No further than its present size, or a job that keeps writing would hold the backup for ever.
  file_digest digest = digest_file(file, node_ / path, facts.st_size, backup_ / path);
  manifest_entry& entry = enter(path, facts);
  entry.size = digest.size;
  entry.content = std::move(digest.sha256);
  stamps_[path] = std::move(stamp);
}

void capture::take_folder(int folder, const std::string& path, const struct stat& facts) {
  if (const auto known = entries_.find(path); known == entries_.end() || !S_ISDIR(known->second.mode)) {
    forget(path);
    make_private_folder(backup_ / path);
  }
  enter(path, facts);
  const std::vector<std::string> names = process::list_folder(folder);
  if (errno != 0 && errno != ENOENT) throw_errno("cannot list " + (node_ / path).native());
  for (const std::string& name : names) {
    if (!is_passing_name(name)) take(folder, name, fmt::format("{}/{}", path, name));
  }
}

manifest_entry& capture::enter(const std::string& path, const struct stat& facts) {
  const auto [owner, is_new] = names_.try_emplace(facts.st_uid);
  if (is_new) owner->second = user_name(facts.st_uid);
  return entries_[path] = {
             facts.st_mode, owner->second, facts.st_uid, facts.st_gid, facts.st_mtim.tv_sec, 0, {}};
}

void capture::forget(const std::string& path) {
  if (entries_.erase(path) == 0) return;
  stamps_.erase(path);
  const auto erase_inside = [&](auto& paths) {
    paths.erase(paths.lower_bound(path + '/'), paths.lower_bound(path + static_cast<char>('/' + 1)));
  };
  erase_inside(entries_);
  erase_inside(stamps_);
  std::filesystem::remove_all(backup_ / path);
}

void capture::leave_out(const std::string& path, std::string_view cause) {
  forget(path);
  omissions_.insert(fmt::format("{:.300} is left out: {}", one_line((node_ / path).native()), cause));
}

}  // namespace troupe::actors::upkeep
