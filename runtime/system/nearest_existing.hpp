#pragma once

#include <filesystem>
#include <system_error>

namespace troupe {

/// The path, or the closest one above it that exists and may be seen. It is absolute.
inline std::filesystem::path nearest_existing(const std::filesystem::path& path) {
  std::filesystem::path standing = absolute(path);
  for (std::error_code hidden; !exists(standing, hidden) && standing.has_relative_path();)
    standing = standing.parent_path();
  return standing;
}

}  // namespace troupe
