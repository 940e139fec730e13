#include "runtime/system/web_url.hpp"

#include "runtime/system/text.hpp"

namespace troupe {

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

std::string url_file_name(std::string_view url) {
  const std::string plain = url_to_show(url);
  const auto slash = plain.rfind('/');
  std::string name = plain.substr(slash + 1);
  return slash == plain.find("://") + 2 || name == "." || name == ".." ? "" : name;
}

}  // namespace troupe
