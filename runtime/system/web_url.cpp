#include "runtime/system/web_url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "runtime/system/text.hpp"

namespace troupe {

std::string_view url_scheme(std::string_view name) {
  const auto end = name.find("://");
  if (end == std::string_view::npos || std::isalpha(static_cast<unsigned char>(name.front())) == 0) return {};
  const std::string_view scheme = name.substr(0, end);
  const bool is_valid = std::ranges::all_of(scheme, [](unsigned char next) {
    return std::isalnum(next) != 0 || next == '+' || next == '-' || next == '.' || next == '_';
  });
  return is_valid ? scheme : std::string_view{};
}

bool is_web_url(std::string_view text) {
  return istarts_with(text, "http://") || istarts_with(text, "https://");
}

std::string url_to_show(std::string_view url) {
  const std::string_view scheme = url.substr(0, url.find("://") + 3);
  std::string_view rest = url.substr(scheme.size());
  // A password with a bare '/', '?' or '#' ends the host early, and then looks like a port that is no number.
  const std::string_view host = rest.substr(0, rest.find_first_of("/?#"));
  const std::size_t port = host.find_last_of(":@]") + 1;
  const bool is_cut = port > 0 && host[port - 1] == ':' && !to_integer(host.substr(port));
  rest.remove_prefix((is_cut ? rest : host).rfind('@') + 1);
  return std::string(scheme).append(rest.substr(0, rest.find_first_of("?#")));
}

std::string without_secrets_of(std::string_view url, std::string text) {
  const auto replace = [&text](std::string_view secret, std::string_view shown) {
    for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += shown.size())
      text.replace(at, secret.size(), shown);
  };
  const std::string plain = url_to_show(url);
  replace(url, plain);
  const std::size_t start = url.find("://") + 3;
  const std::string_view place = std::string_view(plain).substr(start);
  const std::size_t after_login = url.find('@' + std::string(place), start);
  const bool has_login = after_login != std::string_view::npos && !url.substr(start).starts_with(place);
  std::vector<std::string> secrets;
  if (has_login) secrets = split_list(url.substr(start, after_login - start), ":");
  for (const std::string& field :
       split_list(url.substr((has_login ? after_login + 1 : start) + place.size()), "?&#"))
    secrets.push_back(field.substr(field.find('=') + 1));
  for (const std::string& secret : secrets) {
    // Anything shorter would blot out the parts of ordinary words.
    if (secret.size() >= 4) replace(secret, "...");
  }
  return text;
}

std::string url_below(std::string_view url, std::string_view name) {
  const std::size_t query = std::min(url.find_first_of("?#"), url.size());
  const bool encodes = is_web_url(url) || iequals(url_scheme(url), "file");
  std::string below(url.substr(0, query));
  if (!below.ends_with('/')) below += '/';
  for (const char next : name) {
    const auto byte = static_cast<unsigned char>(next);
    if (!encodes || std::isalnum(byte) != 0 ||
        std::string_view("/-._~").find(next) != std::string_view::npos) {
      below += next;
    } else {
      below += fmt::format("%{:02X}", byte);
    }
  }
  return below.append(url.substr(query));
}

std::string path_in_file_url(std::string_view url) {
  if (!istarts_with(url, "file:///") && !istarts_with(url, "file://localhost/")) return {};
  url = url.substr(0, url.find_first_of("?#"));
  std::string path;
  for (std::size_t at = url.find('/', url.find("://") + 3); at < url.size(); ++at) {
    const std::string_view digits = url.substr(at + 1, 2);
    unsigned byte = 0;
    const bool is_escape =
        url[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr == digits.data() + 2;
    if (is_escape && byte == 0) return {};
    path += is_escape ? static_cast<char>(byte) : url[at];
    if (is_escape) at += 2;
  }
  return path;
}

std::string url_file_name(std::string_view url) {
  const std::string plain = url_to_show(url);
  const auto slash = plain.rfind('/');
  std::string name = plain.substr(slash + 1);
  return slash == plain.find("://") + 2 || name == "." || name == ".." ? "" : name;
}

}  // namespace troupe
