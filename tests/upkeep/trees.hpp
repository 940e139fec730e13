#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>

#include "runtime/system/file.hpp"

namespace troupe::testing {

/// Every name below a folder, with the bytes of each file.
inline std::map<std::string, std::string> tree_of(const std::filesystem::path& folder) {
  std::map<std::string, std::string> tree;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    tree[entry.path().lexically_relative(folder)] = entry.is_regular_file() ? read_file(entry.path()) : "";
  return tree;
}

inline void change_bytes(const std::filesystem::path& file, const std::function<void(std::string&)>& change) {
  std::string bytes = read_file(file);
  change(bytes);
  std::ofstream(file, std::ios::binary) << bytes;
}

inline std::filesystem::path largest_file(const std::filesystem::path& folder, std::string_view extension) {
  std::map<std::uintmax_t, std::filesystem::path> by_size;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == extension) by_size[entry.file_size()] = entry.path();
  }
  if (by_size.empty()) throw std::runtime_error("there is no such file in " + folder.native());
  return by_size.rbegin()->second;
}

}  // namespace troupe::testing
