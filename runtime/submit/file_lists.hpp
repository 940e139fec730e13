#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/system/web_url.hpp"

namespace troupe::submit {

/// The names in TransferInput or TransferOutput. Commas part them, so a name may hold blanks.
std::vector<std::string> parse_file_list(std::string_view list);

struct output_remap {
  /// In the sandbox.
  std::string name;
  /// As written: absolute, relative to Iwd, or a URL.
  std::string path;

  friend bool operator==(const output_remap&, const output_remap&) = default;
};

/// TransferOutputRemaps: `name = path; ...`, where a backslash escapes `;`, `=` and itself. Throws
/// input_error for an entry that lacks either side.
std::vector<output_remap> parse_remaps(std::string_view remaps);

using troupe::url_scheme;

/// `path` if it is absolute, or else `path` under `folder`. Repeated slashes become one; a last slash stays.
/// A URL stays as it is.
std::string path_from(std::string_view folder, std::string_view path);

}  // namespace troupe::submit
