#pragma once

#include <string>
#include <string_view>

// The URLs that may stand for a job's files.
namespace troupe {

/// The `https` of `https://host/file`. Empty for what is no URL.
std::string_view url_scheme(std::string_view name);

inline bool is_url(std::string_view name) {
  return !url_scheme(name).empty();
}

/// Whether it begins with http:// or https://, in any letter case.
bool is_web_url(std::string_view text);

/// Without its user, password, query and fragment, which may be secret.
std::string url_to_show(std::string_view url);

/// `text`, such as a program's complaint, without what `url_to_show` leaves out of `url`.
std::string without_secrets_of(std::string_view url, std::string text);

/// The URL of the relative path `name` in the folder at `url`, whose query it keeps. For http, https and
/// file, the name is percent-encoded; plugins take names as they are.
std::string url_below(std::string_view url, std::string_view name);

/// The path in `file:///PATH` or `file://localhost/PATH`, decoded; empty for any other URL.
std::string path_in_file_url(std::string_view url);

/// The last component of the URL's path, as written; empty if that cannot name a file.
std::string url_file_name(std::string_view url);

}  // namespace troupe
