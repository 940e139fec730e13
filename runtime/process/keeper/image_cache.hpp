#pragma once

#include <cstdint>
#include <string>

#include "runtime/system/file.hpp"

namespace troupe::process {

/// One pulled image's place in the cache that all keepers of a machine share. The folder is closed to jobs,
/// and a job gets a hard link to a file that it cannot change, so evicting an image harms no job. A file's
/// time of modification is that of its last use. Trouble with the cache only means doing without it.
class cached_image {
public:
  static constexpr const char* folder_name = "image-cache";

  /// Waits for any other holder of this user's image, so that it is pulled once.
  cached_image(const std::string& execute_folder, const std::string& user, const std::string& image,
               std::int64_t cache_bytes);

  /// Returns whether it was there.
  bool link_to(int folder, const char* name) const;
  /// Keeps a durable copy of the open file, in place of those that were used longest ago.
  void store(int file) const;

private:
  void evict_down_to(std::int64_t bytes) const;

  std::string key_;
  std::int64_t cache_bytes_;
  descriptor folder_;
  descriptor lock_;
};

}  // namespace troupe::process
