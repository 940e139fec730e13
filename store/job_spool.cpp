#include "store/job_spool.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::store {

std::filesystem::path job_spools(const std::filesystem::path& spool) {
  return spool / "jobs";
}

std::filesystem::path make_job_spool(const std::filesystem::path& spool, const std::string& owner,
                                     const std::string& name) {
  passwd entry{};
  passwd* account = nullptr;
  std::array<char, 16384> room{};
  ::getpwnam_r(owner.c_str(), &entry, room.data(), room.size(), &account);
  const bool has_root = ::geteuid() == 0;
  if (has_root && account == nullptr) throw input_error("there is no account " + owner);

  std::filesystem::path folder = spool;
  for (const std::string& part : {job_spools({}).string(), owner, name}) {
    const std::filesystem::path above = std::exchange(folder, folder / part);
    if (!std::filesystem::create_directory(folder)) continue;
    const bool is_own = part == name;
    if (::chmod(folder.c_str(), is_own ? 0700 : 0711) != 0 ||
        (is_own && has_root && ::chown(folder.c_str(), account->pw_uid, account->pw_gid) != 0))
      throw_errno("cannot create " + folder.native());
    sync_folder(above);
  }
  return folder;
}

}  // namespace troupe::store
