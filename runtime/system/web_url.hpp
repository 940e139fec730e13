#pragma once

#include <string>
#include <string_view>

// The URLs that may be a job's inputs.
namespace troupe {

/// Whether it begins with http:// or https://, in any letter case.
bool is_web_url(std::string_view text);

/// Without its user, password, query and fragment, which may be secret.
std::string url_to_show(std::string_view url);

/// The last component of the URL's path, as written; empty if that cannot name a file.
std::string url_file_name(std::string_view url);

}  // namespace troupe
