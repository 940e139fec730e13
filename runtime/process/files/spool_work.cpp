#include "runtime/process/files/spool_work.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "runtime/process/failures.hpp"
#include "runtime/process/files/spool_messages.hpp"
#include "runtime/process/files/upload_register.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/process/launch/launch_request.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/store_reserve.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

/// Also of the drafts of outputs that are on their way.
constexpr std::string_view hidden_prefix = ".troupe-";
constexpr int deepest_spool_folder = 128;

descriptor open_entry(int folder, const std::string& name, int flags) {
  return descriptor(
      ::openat(folder, name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666));
}

descriptor open_spool(const std::string& spool) {
  descriptor folder = open_entry(AT_FDCWD, spool, O_RDONLY | O_DIRECTORY);
  if (!folder) throw_errno(fmt::format("cannot open the spool {}", last_component(spool)));
  return folder;
}

enum class if_missing : std::uint8_t { fail, create };

descriptor open_spool_folder(const std::string& spool, const std::string& name, if_missing then) {
  descriptor folder = open_spool(spool);
  for (std::size_t start = 0, end = 0; start < name.size(); start = end + 1) {
    end = std::min(name.find('/', start), name.size());
    const std::string next = name.substr(start, end - start);
    if (then == if_missing::create) {
      if (::faccessat(folder.get(), next.c_str(), F_OK, 0) != 0)
        spare_store_reserve(folder.get(), least_file_bytes, disk_use::lasting, name);
      if (::mkdirat(folder.get(), next.c_str(), ACCESSPERMS) == 0) {
        sync_file(folder.get(), name);
      } else if (errno != EEXIST) {
        throw_errno("cannot create the folder " + name.substr(0, end));
      }
    }
    descriptor below = open_entry(folder.get(), next, O_RDONLY | O_DIRECTORY);
    if (!below) throw_errno("cannot open the folder " + name.substr(0, end));
    folder = std::move(below);
  }
  return folder;
}

struct stat plain_file_facts(const descriptor& file, const std::string& name) {
  struct stat facts {};
  if (!file || ::fstat(file.get(), &facts) != 0) throw_errno("cannot open " + name);
  if (!S_ISREG(facts.st_mode)) throw_error(S_ISDIR(facts.st_mode) ? EISDIR : ESPIPE, "cannot open " + name);
  return facts;
}

void allow_running(const descriptor& file, const std::string& name) {
  const mode_t mode = plain_file_facts(file, name).st_mode;
  const mode_t for_readers = (mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2;
  if (::fchmod(file.get(), mode | for_readers) != 0) throw_errno("cannot give run bits to " + name);
}

using entry_visitor = std::function<void(const std::string& name, const struct stat& facts)>;

/// Returns the name of a folder that it could not read, or nothing.
std::string walk_spool(int folder, const std::string& above, int depth_left, const entry_visitor& visit) {
  std::string unread;
  for (const std::string& own_name : list_folder(folder)) {
    struct stat facts {};
    if (::fstatat(folder, own_name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0) continue;
    const std::string name = above + own_name;
    visit(name, facts);
    if (!S_ISDIR(facts.st_mode)) continue;
    const descriptor below = open_entry(folder, own_name, O_RDONLY | O_DIRECTORY);
    if (!below && errno == ENOENT) continue;
    const std::string fault =
        below && depth_left > 0 ? walk_spool(below.get(), name + '/', depth_left - 1, visit) : name;
    if (!fault.empty()) unread = fault;
  }
  return unread;
}

spool_use use_of(const std::string& spool) {
  const descriptor folder = open_entry(AT_FDCWD, spool, O_RDONLY | O_DIRECTORY);
  spool_use use;
  const auto count = [&use](const std::string& /*name*/, const struct stat& facts) {
    use.bytes += std::max(static_cast<std::uint64_t>(facts.st_size), least_file_bytes);
    use.changed = std::max<std::int64_t>(use.changed, facts.st_ctime);
  };
  if (struct stat facts{}; ::fstat(folder.get(), &facts) == 0) count(spool, facts);
  walk_spool(folder.get(), "", deepest_spool_folder, count);
  return use;
}

piece_stored serve(const store_piece& piece) {
  const descriptor folder = open_spool_folder(piece.spool, folder_of(piece.name), if_missing::create);
  const std::string own_name(last_component(piece.name));
  const std::string draft =
      fmt::format("{}upload-{:016x}", hidden_prefix, std::hash<std::string>()(own_name));
  struct stat facts {};
  const auto has = [&](const std::string& name) {
    return ::fstatat(folder.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0;
  };
  if (has(own_name) && S_ISDIR(facts.st_mode)) throw_error(EISDIR, "cannot write " + piece.name);

  // The answer to a last piece may have been lost, so a finished file can be continued too.
  const std::string& written = piece.offset == 0 || has(draft) || !has(own_name) ? draft : own_name;
  const std::uint64_t size = has(written) ? static_cast<std::uint64_t>(facts.st_size) : 0;
  if (size < piece.offset) return {size};
  spare_store_reserve(folder.get(), piece.bytes.size(), disk_use::lasting, piece.name);
  if (::renameat(folder.get(), written.c_str(), folder.get(), draft.c_str()) != 0 && errno != ENOENT)
    throw_errno("cannot write " + piece.name);

  const descriptor file = open_entry(folder.get(), draft, O_RDWR | O_CREAT);
  plain_file_facts(file, piece.name);
  const auto offset = static_cast<off_t>(piece.offset);
  if ((size > piece.offset && ::ftruncate(file.get(), offset) != 0) ||
      ::lseek(file.get(), offset, SEEK_SET) < 0) {
    throw_errno("cannot write " + piece.name);
  }
  write_all(file.get(), piece.bytes, piece.name);
  if (piece.executable) allow_running(file, piece.name);
  ::sync_file_range(file.get(), offset, 0, SYNC_FILE_RANGE_WRITE);
  if (piece.is_last) {
    sync_file(file.get(), piece.name);
    upload_register::add(open_spool(piece.spool).get(), piece.name, file.get());
    if (::renameat(folder.get(), draft.c_str(), folder.get(), own_name.c_str()) != 0)
      throw_errno("cannot write " + piece.name);
    sync_file(folder.get(), piece.name);
  }
  return {piece.offset + piece.bytes.size()};
}

descriptor open_spool_file(const std::string& spool, const std::string& name) {
  const descriptor folder = open_spool_folder(spool, folder_of(name), if_missing::fail);
  descriptor file = open_entry(folder.get(), std::string(last_component(name)), O_RDONLY);
  if (!file) throw_error(errno == ELOOP ? ENOENT : errno, "cannot open " + name);
  return file;
}

piece_read serve(const read_piece& wanted) {
  const descriptor file =
      wanted.spool.empty() ? open_at_once(wanted.name, O_RDONLY) : open_spool_file(wanted.spool, wanted.name);
  const struct stat facts = plain_file_facts(file, wanted.name);
  const std::int64_t start = wanted.offset < 0 ? facts.st_size + wanted.offset : wanted.offset;
  const auto offset = static_cast<std::uint64_t>(std::clamp<std::int64_t>(start, 0, facts.st_size));
  const auto size = static_cast<std::uint64_t>(facts.st_size);
  return {offset, size, fmt::format("{:x}-{:x}-{:x}", facts.st_ino, written_ns(facts), size),
          read_range(file.get(), offset, std::min(wanted.most, size - offset), wanted.name)};
}

/// With long names, fewer than `most` fit into a reply.
std::size_t page_length(const spool_listed& listed, std::uint64_t most) {
  constexpr std::size_t bytes_beside_name = 64;
  std::size_t count = 0;
  for (std::size_t bytes = 0;
       count < most && count < listed.entries.size() && bytes < largest_reply_bytes / 2;)
    bytes += listed.entries[count++].name.size() + bytes_beside_name;
  return count;
}

spool_listed serve(const list_spool& wanted) {
  const descriptor spool = open_spool(wanted.spool);
  const upload_register uploads(spool.get());
  spool_listed listed;
  const auto add = [&](const std::string& name, const struct stat& facts) {
    if (name <= wanted.after || !is_spool_name(name)) return;
    if (S_ISDIR(facts.st_mode) && wanted.with_folders) listed.entries.push_back({name + '/'});
    if (!S_ISREG(facts.st_mode)) return;
    listed.entries.push_back(
        {name, static_cast<std::uint64_t>(facts.st_size), (facts.st_mode & S_IXUSR) != 0,
         !uploads.holds(name, facts, [&] { return open_entry(spool.get(), name, O_RDONLY); })});
  };
  if (const std::string unread = walk_spool(spool.get(), "", deepest_spool_folder, add); !unread.empty())
    throw_error(EACCES, "cannot list the folder " + unread);
  std::ranges::sort(listed.entries, {}, &spool_entry::name);
  const std::size_t kept =
      wanted.most == UINT64_MAX ? listed.entries.size() : page_length(listed, wanted.most);
  listed.has_more = listed.entries.size() > kept;
  listed.entries.resize(kept);
  return listed;
}

spool_done serve(const prepare_spool& wanted) {
  const descriptor spool = open_spool(wanted.spool);
  ::futimens(spool.get(), nullptr);
  for (const std::string& name : wanted.folders) open_spool_folder(wanted.spool, name, if_missing::create);
  for (const std::string& name : wanted.programs) {
    if (const descriptor file = open_entry(spool.get(), name, O_RDONLY)) allow_running(file, name);
  }
  return {};
}

spools_measured serve(const measure_spools& wanted) {
  spools_measured measured;
  std::ranges::transform(wanted.spools, std::back_inserter(measured.uses), use_of);
  return measured;
}

spool_emptied serve(const empty_spool& wanted) {
  if (use_of(wanted.spool).changed > wanted.unchanged_since) return {false};
  const descriptor spool = open_spool(wanted.spool);
  for (const std::string& name : list_folder(spool.get())) {
    if (!remove_tree(spool.get(), name)) throw_errno("cannot remove " + name);
  }
  return {true};
}

spool_done serve(const remove_from_spool& wanted) {
  const descriptor spool = open_spool(wanted.spool);
  int trouble = 0;
  for (const std::string& name : wanted.names) {
    if (!stays_inside(name) || last_component(name) != name) continue;
    const std::string doomed = random_name(hidden_prefix);
    const bool is_renamed = ::renameat(spool.get(), name.c_str(), spool.get(), doomed.c_str()) == 0;
    if (is_renamed ? !remove_tree(spool.get(), doomed) : errno != ENOENT) trouble = errno;
  }
  if (trouble != 0) throw_error(trouble, "cannot remove all that was to go from " + wanted.spool);
  return {};
}

}  // namespace

bool is_spool_name(std::string_view name) {
  return stays_inside(name) && !name.starts_with(hidden_prefix) &&
         name.find(fmt::format("/{}", hidden_prefix)) == std::string_view::npos &&
         std::ranges::count(name, '/') <= deepest_spool_folder;
}

std::string run_spool_errand(const spool_errand& errand) {
  return std::visit([](const auto& request) { return encode(serve(request)); },
                    decode_alternative<spool_request>({errand.kind, 0, errand.body}));
}

}  // namespace troupe::process
