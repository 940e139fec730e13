#include "actors/upkeep/extraction.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <ranges>

#include "actors/upkeep/file_bytes.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::upkeep {
namespace {

void read_listed_file(const std::filesystem::path& file, const manifest_entry& entry,
                      const std::filesystem::path& copy) {
  const auto refuse = [&](std::string_view fault) {
    throw input_error(fmt::format("the backup is damaged: {} {}", one_line(file.native()), fault));
  };
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(file))) refuse("is missing");
  if (digest_file(open_file(file, O_RDONLY).get(), file, entry.size + 1, copy).sha256 != entry.content)
    refuse("does not match its checksum");
}

/// The accounts of this machine that stand for those of the backup.
class present_owners {
public:
  void give(const std::filesystem::path& path, const manifest_entry& entry) {
    const auto [known, is_new] = accounts_.try_emplace(entry.owner);
    if (const passwd* found = is_new ? ::getpwnam(entry.owner.c_str()) : nullptr)
      known->second.emplace(found->pw_uid, found->pw_gid);
    const bool is_renumbered = known->second && known->second->first != entry.uid;
    const auto [uid, gid] = is_renumbered ? *known->second : std::pair(entry.uid, entry.gid);
    if (::lchown(path.c_str(), uid, gid) != 0)
      throw_errno(fmt::format("cannot give {} to {}", path.native(), entry.owner));
  }

private:
  std::map<std::string, std::optional<std::pair<uid_t, gid_t>>> accounts_;
};

}  // namespace

void verify_files(const std::filesystem::path& backup, const manifest& listed) {
  for (const auto& [path, entry] : listed.entries) {
    if (S_ISREG(entry.mode)) read_listed_file(backup / path, entry, {});
  }
}

void extract_files(const std::filesystem::path& backup, const manifest& listed, const state_folders& into) {
  for (const auto& [path, entry] : listed.entries) {
    if (S_ISDIR(entry.mode)) {
      make_private_folder(into / path);
    } else if (S_ISLNK(entry.mode)) {
      std::filesystem::create_symlink(entry.content, into / path);
    } else {
      read_listed_file(backup / path, entry, into / path);
    }
  }
  present_owners owners;
  // A folder comes last, since its mode may shut us out.
  for (const auto& [name, entry] : std::views::reverse(listed.entries)) {
    const std::filesystem::path made = into / name;
    if (::geteuid() == 0) owners.give(made, entry);
    const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {entry.modified, 0}}};
    if (::utimensat(AT_FDCWD, made.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0 ||
        (!S_ISLNK(entry.mode) && ::chmod(made.c_str(), entry.mode & 01777) != 0))
      throw_errno("cannot restore " + made.native());
  }
}

}  // namespace troupe::actors::upkeep
