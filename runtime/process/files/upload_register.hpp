#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "runtime/system/file.hpp"

namespace troupe::process {

/// Tells the uploaded files of a spool from results. It is a hidden file in the spool, and knows the files by
/// their contents too, so it stays true when the spool is copied to another server.
class upload_register {
public:
  /// Notes durably that the open `file` is to be the upload `name`.
  static void add(int spool, const std::string& name, int file);

  explicit upload_register(int spool);

  /// `open` is called only if the size and the time leave a doubt.
  bool holds(const std::string& name, const struct stat& facts,
             const std::function<descriptor()>& open) const;

private:
  struct upload {
    std::int64_t size = 0;
    std::int64_t written_ns = 0;
    std::uint64_t digest = 0;
  };

  std::unordered_map<std::string, upload> uploads_;
};

/// When the file was last written.
std::int64_t written_ns(const struct stat& facts);

/// At most `most` bytes from `offset`; fewer only at the file's end.
std::string read_range(int file, std::uint64_t offset, std::uint64_t most, const std::string& name);

}  // namespace troupe::process
