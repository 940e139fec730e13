#include "actors/gateway/forwarding/placement.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "net/certificate.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::actors::gateway {

std::optional<std::string> placement_book::find(const std::string& user, const std::string& key) const {
  const std::filesystem::path entry = entry_for(user, key);
  if (!std::filesystem::is_symlink(entry)) return std::nullopt;
  sync_folder(folder_);  // Another try may have made it just now.
  return std::filesystem::read_symlink(entry);
}

std::string placement_book::enter(const std::string& user, const std::string& key,
                                  const std::string& node) const {
  if (std::filesystem::create_directory(folder_)) sync_folder(folder_.parent_path());
  const std::filesystem::path entry = entry_for(user, key);
  if (::symlink(node.c_str(), entry.c_str()) != 0 && errno != EEXIST)
    throw_errno("cannot create " + entry.native());
  const bool is_one_in_256 = entry.filename().native().starts_with("00");
  if (is_one_in_256) forget_old_entries();
  return find(user, key).value();
}

std::filesystem::path placement_book::entry_for(const std::string& user, const std::string& key) const {
  return folder_ / net::sha256_hex(user + '\0' + key).substr(0, 32);
}

void placement_book::forget_old_entries() const {
  // As long as a server remembers a key.
  constexpr std::time_t lifetime = std::time_t{7} * 24 * 3600;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    struct stat facts {};
    if (::lstat(entry.path().c_str(), &facts) == 0 && facts.st_mtime + lifetime < std::time(nullptr))
      ::unlink(entry.path().c_str());
  }
}

}  // namespace troupe::actors::gateway
