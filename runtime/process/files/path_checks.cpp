#include "runtime/process/files/path_checks.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <unordered_map>
#include <unordered_set>

#include "runtime/process/failures.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::process {
namespace {

/// 0, or the errno that tells why the user lacks `rights` in the folder.
int folder_trouble(const std::string& folder, int rights) {
  return ::access((folder + "/.").c_str(), rights) == 0 ? 0 : errno;
}

[[noreturn]] void fail_check(int number, std::string_view verb, const path_check& check) {
  const std::string folder = folder_of(check.path);
  std::string text = fmt::format("cannot {} the {} {}", verb, check.role, check.path);
  if (number == ENOENT && check.wanted != path_check::need::folder &&
      folder_trouble(folder, F_OK) == ENOENT) {
    text += fmt::format(", because the folder {} does not exist", folder);
  }
  throw_error(number, text);
}

/// A folder in which the user may create files.
class writable_folder {
public:
  /// Looking up a name that is not there is slow, so after many the folder is listed once instead.
  void count_missing_name(const std::string& path, std::size_t all_checks) {
    if (++missing_names_ != 100) return;
    const descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat facts {};
    if (::fstat(folder.get(), &facts) != 0 || static_cast<std::size_t>(facts.st_size) > 100 * all_checks)
      return;
    names_ = list_folder(folder.get());
    listed_ = errno == 0;
    std::sort(names_.begin(), names_.end());
  }

  bool is_known_to_lack(std::string_view name) const {
    return listed_ && stays_inside(name) && name.size() <= NAME_MAX &&
           !std::binary_search(names_.begin(), names_.end(), name);
  }

private:
  int missing_names_ = 0;
  bool listed_ = false;
  std::vector<std::string> names_;
};

using writable_folders = std::unordered_map<std::string, writable_folder>;

void check_writable(const path_check& check, std::size_t all_checks, writable_folders& folders) {
  const std::string folder = folder_of(check.path);
  const auto known = folders.find(folder);
  if (known != folders.end() && known->second.is_known_to_lack(last_component(check.path))) return;
  struct stat facts {};
  if (::stat(check.path.c_str(), &facts) == 0) {
    if (S_ISDIR(facts.st_mode)) fail_check(EISDIR, "write", check);
    if (::access(check.path.c_str(), W_OK) != 0) fail_check(errno, "write", check);
    return;
  }
  if (errno != ENOENT) fail_check(errno, "write", check);
  if (const int number = known == folders.end() ? folder_trouble(folder, W_OK | X_OK) : 0) {
    fail_check(number, "write", check);
  }
  folders[folder].count_missing_name(folder, all_checks);
}

}  // namespace

void run_checks(const check_paths& request) {
  using need = path_check::need;
  std::array<std::unordered_set<std::string_view>, static_cast<std::size_t>(need::log) + 1> seen;
  writable_folders folders;
  std::vector<const path_check*> logs;
  for (const auto& check : request.checks) {
    if (!seen.at(static_cast<std::size_t>(check.wanted)).insert(check.path).second) continue;
    if (check.wanted != need::folder && check.wanted != need::log && is_url(check.path)) continue;
    if (check.wanted == need::folder) {
      if (const int number = folder_trouble(check.path, X_OK)) fail_check(number, "enter", check);
    } else if (check.wanted == need::readable) {
      if (::access(check.path.c_str(), R_OK) != 0) fail_check(errno, "read", check);
    } else {
      check_writable(check, request.checks.size(), folders);
      if (check.wanted == need::log) logs.push_back(&check);
    }
  }
  for (const auto* log : logs) {
    if (::access(log->path.c_str(), F_OK) == 0) continue;
    const descriptor file(::open(log->path.c_str(), O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666));
    if (!file) fail_check(errno, "create", *log);
  }
}

}  // namespace troupe::process
