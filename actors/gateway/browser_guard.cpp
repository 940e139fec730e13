#include "actors/gateway/browser_guard.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>

namespace troupe::actors::gateway {
namespace {

std::string_view header_or_empty(const net::request& head, const char* name) {
  const auto found = head.headers.find(name);
  return found == head.headers.end() ? std::string_view() : found->second;
}

/// Of `HOST`, `HOST:PORT` or `[ADDRESS]:PORT`.
std::string_view without_port(std::string_view authority) {
  return authority.substr(0, authority.find(':', authority.starts_with('[') ? authority.find(']') : 0));
}

bool is_ip_literal(std::string_view host) {
  in6_addr parsed{};
  if (!host.starts_with('[')) return ::inet_pton(AF_INET, std::string(host).c_str(), &parsed) == 1;
  return host.ends_with(']') &&
         ::inet_pton(AF_INET6, std::string(host.substr(1, host.size() - 2)).c_str(), &parsed) == 1;
}

/// Browsers share cookies among a host's ports, so each gateway has a name of its own.
std::string cookie_name(const net::request& head) {
  const std::string_view authority = header_or_empty(head, "Host");
  const auto port = to_integer(authority.substr(authority.rfind(':') + 1));
  return fmt::format("troupe_{}", port.value_or(0));
}

std::string foreign_origin(std::string_view origin) {
  return fmt::format("a page of {:.200} may not use this gateway", origin);
}

}  // namespace

bool browser_guard::is_own_name(std::string_view host) const {
  return std::ranges::any_of(names_, [host](const std::string& name) { return iequals(name, host); });
}

std::optional<std::string> browser_guard::check_host(const net::request& head, bool secure) const {
  const std::string_view host = without_port(header_or_empty(head, "Host"));
  if (secure || is_ip_literal(host) || is_own_name(host)) return std::nullopt;
  return fmt::format("'{:.200}' is not this gateway's name; use its address, localhost, or HTTPS", host);
}

std::optional<std::string> browser_guard::check_token_use(const net::request& head) const {
  const std::string_view origin = header_or_empty(head, "Origin");
  if (origin.empty()) return std::nullopt;
  const std::size_t scheme_end = origin.find("://");
  const std::string_view rest = scheme_end == std::string_view::npos ? origin : origin.substr(scheme_end + 3);
  const std::string_view host = without_port(rest.substr(0, rest.find('/')));
  if (is_own_name(host) || iequals(host, without_port(header_or_empty(head, "Host")))) return std::nullopt;
  return foreign_origin(origin);
}

std::optional<std::string> browser_guard::check_session_use(const net::request& head, bool secure) const {
  if (auto cause = check_host(head, secure)) return cause;
  const std::string_view origin = header_or_empty(head, "Origin");
  if (!origin.empty() && !iequals(origin, own_origin(head, secure))) return foreign_origin(origin);
  // A browser names the origin of every request but a plain GET, for which this header speaks.
  const std::string_view site = header_or_empty(head, "Sec-Fetch-Site");
  if (!site.empty() && site != "same-origin" && site != "none") return foreign_origin("another site");
  if (origin.empty() && (head.method != "GET" || head.headers.contains("Upgrade")))
    return "with a session's cookie, this request needs the header Origin";
  return std::nullopt;
}

std::string own_origin(const net::request& head, bool secure) {
  return fmt::format("{}://{}", secure ? "https" : "http", header_or_empty(head, "Host"));
}

std::string session_token(const net::request& head) {
  const std::string start = cookie_name(head) + '=';
  for (const std::string& cookie : split_list(header_or_empty(head, "Cookie"), "; ")) {
    if (cookie.starts_with(start)) return cookie.substr(start.size());
  }
  return {};
}

std::string session_cookie(const net::request& head, bool secure, std::string_view token,
                           std::chrono::seconds lifetime) {
  return fmt::format("{}={}; Path=/v1/; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie_name(head), token,
                     lifetime.count(), secure ? "; Secure" : "");
}

}  // namespace troupe::actors::gateway
