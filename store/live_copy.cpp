#include "store/live_copy.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <tuple>

#include "store/damage.hpp"

// LevelDB deletes a file only after a change to its MANIFEST. So a round of copying during which the MANIFEST
// stood still has met every file that it lists. Tables never change, and a later round takes only the new
// ones.
namespace troupe::store {
namespace {

namespace fs = std::filesystem;

constexpr int most_rounds = 1000;

using file_state = std::tuple<ino_t, off_t, time_t, long>;
using file_states = std::map<std::string, file_state>;

file_states list_database(const fs::path& folder) {
  file_states found;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (struct stat facts{}; ::lstat(entry.path().c_str(), &facts) == 0 && S_ISREG(facts.st_mode))
      found[entry.path().filename()] = {facts.st_ino, facts.st_size, facts.st_mtim.tv_sec,
                                        facts.st_mtim.tv_nsec};
  }
  return found;
}

file_states manifests_among(file_states files) {
  std::erase_if(
      files, [](const auto& file) { return !file.first.starts_with("MANIFEST") && file.first != "CURRENT"; });
  return files;
}

/// Nothing if the file has gone.
std::optional<std::string> read_live_file(const fs::path& path) {
  const descriptor file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw_errno("cannot open " + path.native());
  std::string bytes = read_all(file.get(), path.native(), SIZE_MAX);
  if (path.extension() != ".log") return bytes;
  // Commits overwrite a log's zeros, so a reader can pass the writer and be passed again, which leaves a
  // hole. What stands before the last byte that was seen is there for a second reading.
  const std::size_t seen = bytes.find_last_not_of('\0') + 1;
  if (::lseek(file.get(), 0, SEEK_SET) != 0) throw_errno("cannot seek in " + path.native());
  bytes.replace(0, seen, read_all(file.get(), path.native(), SIZE_MAX), 0, seen);
  return bytes;
}

bool copy_live_file(const fs::path& from, const fs::path& to) {
  const auto bytes = read_live_file(from);
  if (bytes) write_all(open_file(to, O_WRONLY | O_CREAT | O_TRUNC, 0600).get(), *bytes, to.native());
  return bytes.has_value();
}

/// Returns whether the copy is now whole.
bool copy_round(const spool_paths& from, const spool_paths& to, file_states& copied) {
  // A listing takes time too, so the state that must last is taken before the one that says what to copy.
  const file_states manifests = manifests_among(list_database(from.database));
  const file_states listed = list_database(from.database);
  std::erase_if(copied, [&](const auto& file) {
    const auto now = listed.find(file.first);
    if (file.first.ends_with(".ldb") && now != listed.end() && now->second == file.second) return false;
    return fs::remove(to.database / file.first);
  });
  for (const auto& [name, state] : listed) {
    if (name != "LOCK" && !copied.contains(name) && copy_live_file(from.database / name, to.database / name))
      copied[name] = state;
  }
  return manifests_among(list_database(from.database)) == manifests;
}

}  // namespace

void copy_live_store(const spool_paths& from, const spool_paths& to) {
  refuse_if_half_exchanged(from);
  // First, so that it does not lead the copy.
  copy_live_file(from.acknowledged, to.acknowledged);
  if (!fs::exists(from.database)) return;
  fs::create_directory(to.database);
  fs::permissions(to.database, fs::perms::owner_all);
  file_states copied;
  for (int round = 0; round < most_rounds; ++round) {
    if (copy_round(from, to, copied)) return;
  }
  throw input_error(
      fmt::format("the store in {} changes faster than it can be copied. Copy it to a faster disk, "
                  "or when the node is less busy.",
                  from.root.native()));
}

}  // namespace troupe::store
