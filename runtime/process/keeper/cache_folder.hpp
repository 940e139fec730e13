#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "runtime/system/file.hpp"

namespace troupe::process {

/// Opens a folder of the node's account alone, and creates it if need be. Where anyone may write to EXECUTE,
/// someone else may have made it; the result is then not open.
inline descriptor open_cache_folder(const std::string& path) {
  ::mkdir(path.c_str(), S_IRWXU);
  descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat facts {};
  const bool is_own = ::fstat(folder.get(), &facts) == 0 && facts.st_uid == ::getuid();
  return is_own && (facts.st_mode & ACCESSPERMS) == S_IRWXU ? std::move(folder) : descriptor();
}

}  // namespace troupe::process
