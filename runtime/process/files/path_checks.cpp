#include "runtime/process/files/path_checks.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <unordered_set>

#include "runtime/process/failures.hpp"
#include "runtime/process/paths.hpp"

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

void check_writable(const path_check& check, std::unordered_set<std::string>& writable_folders) {
  struct stat facts {};
  if (::stat(check.path.c_str(), &facts) == 0) {
    if (S_ISDIR(facts.st_mode)) fail_check(EISDIR, "write", check);
    if (::access(check.path.c_str(), W_OK) != 0) fail_check(errno, "write", check);
    return;
  }
  if (errno != ENOENT) fail_check(errno, "write", check);
  const auto [folder, is_new] = writable_folders.insert(folder_of(check.path));
  if (const int number = is_new ? folder_trouble(*folder, W_OK | X_OK) : 0)
    fail_check(number, "write", check);
}

}  // namespace

void run_checks(const check_paths& request) {
  using need = path_check::need;
  std::array<std::unordered_set<std::string_view>, static_cast<std::size_t>(need::log) + 1> seen;
  std::unordered_set<std::string> writable_folders;
  std::vector<const path_check*> logs;
  for (const auto& check : request.checks) {
    if (!seen.at(static_cast<std::size_t>(check.wanted)).insert(check.path).second) continue;
    if (check.wanted == need::folder) {
      if (const int number = folder_trouble(check.path, X_OK)) fail_check(number, "enter", check);
    } else if (check.wanted == need::readable) {
      if (::access(check.path.c_str(), R_OK) != 0) fail_check(errno, "read", check);
    } else {
      check_writable(check, writable_folders);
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
