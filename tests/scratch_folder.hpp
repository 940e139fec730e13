#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::testing {

/// A new folder that is removed with this object.
class scratch_folder {
public:
  scratch_folder() {
    std::string pattern = std::filesystem::temp_directory_path() / "troupe-test-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw_errno("cannot create " + pattern);
    path_ = std::filesystem::canonical(pattern);
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Creates the file and its folders. A script gets its run bit.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view text) const {
    auto file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
    if (text.starts_with("#!")) std::filesystem::permissions(file, std::filesystem::perms{0755});
    return file;
  }

  std::string read(const std::filesystem::path& name) const { return read_file(path_ / name); }

private:
  std::filesystem::path path_;
};

}  // namespace troupe::testing
