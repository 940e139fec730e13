#include "runtime/submit/file_lists.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

std::vector<std::string> parse_file_list(std::string_view list) {
  return split_list(list, ",\n");
}

std::vector<output_remap> parse_remaps(std::string_view remaps) {
  std::vector<output_remap> parsed;
  std::string name;
  std::string path;
  std::string* side = &name;
  for (std::size_t at = 0; at <= remaps.size(); ++at) {
    const char next = at < remaps.size() ? remaps[at] : ';';
    if (next == '\\' && at + 1 < remaps.size() && remaps.substr(at + 1, 1).find_first_of(";=\\") == 0) {
      *side += remaps[++at];
    } else if (next == '=' && side == &name) {
      side = &path;
    } else if (next != ';') {
      *side += next;
    } else if (side == &path || !trim(name).empty()) {
      if (trim(name).empty() || trim(path).empty()) {
        throw input_error(fmt::format("the remap '{}' is not of the form name = path", trim(name + path)));
      }
      parsed.push_back({std::string(trim(name)), std::string(trim(path))});
      name.clear();
      path.clear();
      side = &name;
    }
  }
  return parsed;
}

std::string path_from(std::string_view folder, std::string_view path) {
  if (is_url(path)) return std::string(path);
  std::string whole = path.starts_with('/') ? std::string(path) : fmt::format("{}/{}", folder, path);
  whole.erase(std::unique(whole.begin(), whole.end(), [](char a, char b) { return a == '/' && b == '/'; }),
              whole.end());
  return whole;
}

}  // namespace troupe::submit
