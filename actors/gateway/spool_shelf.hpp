#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/submit/file_shelf.hpp"

namespace troupe::actors::gateway {

/// What an expansion sees of a spool. It reads nothing itself, so that no worker waits for a file helper.
class spool_shelf : public submit::file_shelf {
public:
  /// Breaks off the expansion, which is to start again after `add_content`.
  struct needs_content {
    std::string name;
    std::uint64_t size = 0;
  };

  /// With an empty `folder` there is no spool, and every file is refused.
  explicit spool_shelf(std::string folder) : folder_(std::move(folder)) {}

  /// A folder's name ends in a slash.
  void add_entry(const std::string& name, std::uint64_t size) { sizes_[name] = size; }
  void add_content(const std::string& name, std::string bytes);

  const std::string& folder() const { return folder_; }

  /// The name in the spool that a path stands for: empty for the spool itself, and nothing outside it.
  std::optional<std::string> name_of(const std::string& path) const;

  std::optional<std::string> file(const std::string& path) const override;
  std::vector<std::string> matching(const std::string& pattern) const override;
  bool lacks(const std::string& path) const override;

private:
  std::string require_inside(const std::string& path) const;

  std::string folder_;
  std::map<std::string, std::uint64_t> sizes_;
  std::map<std::string, std::string> contents_;
  std::uint64_t content_bytes_ = 0;
};

}  // namespace troupe::actors::gateway
