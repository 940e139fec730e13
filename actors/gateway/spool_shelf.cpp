#include "actors/gateway/spool_shelf.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <filesystem>

#include "runtime/submit/file_lists.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {

void spool_shelf::add_content(const std::string& name, std::string bytes) {
  content_bytes_ += bytes.size();
  contents_[name] = std::move(bytes);
}

std::optional<std::string> spool_shelf::name_of(const std::string& path) const {
  std::string whole = (std::filesystem::path(submit::path_from(folder_, path)) / "").lexically_normal();
  if (folder_.empty() || !whole.starts_with(folder_ + '/')) return std::nullopt;
  whole.pop_back();
  return whole.substr(std::min(whole.size(), folder_.size() + 1));
}

std::string spool_shelf::require_inside(const std::string& path) const {
  if (auto name = name_of(path)) return std::move(*name);
  throw input_error(
      fmt::format("a submit file that is expanded here can read only its spool, not '{}'", path));
}

std::optional<std::string> spool_shelf::file(const std::string& path) const {
  constexpr std::size_t most_files = 100;
  constexpr std::uint64_t most_mib = 64;
  const std::string name = require_inside(path);
  if (const auto known = contents_.find(name); known != contents_.end()) return known->second;
  const auto listed = sizes_.find(name);
  if (listed == sizes_.end()) return std::nullopt;
  if (contents_.size() >= most_files || content_bytes_ + listed->second > most_mib << 20) {
    throw input_error(fmt::format("a submit file that is expanded here can read at most {} files and {} MiB",
                                  most_files, most_mib));
  }
  throw needs_content{name, listed->second};
}

std::vector<std::string> spool_shelf::matching(const std::string& pattern) const {
  const std::string wanted = require_inside(pattern);
  const std::string start = pattern.starts_with('/') ? folder_ + '/' : pattern.starts_with("./") ? "./" : "";
  std::vector<std::string> names;
  for (const auto& [name, size] : sizes_) {
    const bool is_folder = name.ends_with('/');
    const std::string bare = name.substr(0, name.size() - (is_folder ? 1 : 0));
    if ((is_folder || !pattern.ends_with('/')) &&
        ::fnmatch(wanted.c_str(), bare.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0) {
      names.push_back(start + name);
    }
  }
  return names;
}

bool spool_shelf::lacks(const std::string& path) const {
  const auto name =
      path.find("$$") == std::string::npos && submit::url_scheme(path).empty() ? name_of(path) : std::nullopt;
  return name && !name->empty() && !sizes_.contains(*name) && !sizes_.contains(*name + '/');
}

}  // namespace troupe::actors::gateway
