#include "runtime/process/paths.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/random.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/system/error.hpp"

namespace troupe::process {

std::string join_path(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  std::string path(folder);
  if (!path.ends_with('/')) path += '/';
  return path.append(name);
}

std::string folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string_view last_component(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool stays_inside(std::string_view name) {
  if (name.find('\0') != std::string_view::npos) return false;
  for (;;) {
    const auto slash = name.find('/');
    const auto component = name.substr(0, slash);
    if (component.empty() || component == "." || component == "..") return false;
    if (slash == std::string_view::npos) return true;
    name.remove_prefix(slash + 1);
  }
}

std::string random_name(std::string_view prefix) {
  std::uint64_t number = 0;
  if (::getrandom(&number, sizeof number, 0) < 0) throw_errno("cannot get a random number");
  return fmt::format("{}{:016x}", prefix, number);
}

descriptor open_at_once(const std::string& path, int flags) {
  descriptor file(::open(path.c_str(), flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666));
  if (!file) throw_errno("cannot open " + path);
  ::fcntl(file.get(), F_SETFL, flags & O_APPEND);
  return file;
}

void sync_file(int fd, const std::string& path) {
  if (::fsync(fd) != 0 && errno != EINVAL) throw_errno("cannot sync " + path);
}

void sync_name(const std::string& path) {
  const std::string folder = folder_of(path);
  const descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened && errno == EACCES) return;
  if (!opened) throw_errno("cannot sync " + folder);
  sync_file(opened.get(), folder);
}

}  // namespace troupe::process
