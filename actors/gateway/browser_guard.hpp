#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/http.hpp"

namespace troupe::actors::gateway {

/// Keeps other sites from using the gateway through a browser. Each check returns the cause of a refusal.
class browser_guard {
public:
  /// `names` are this machine's.
  explicit browser_guard(std::vector<std::string> names) : names_(std::move(names)) {}

  /// Another site can point a name of its own at this machine, but not an address, and over TLS the
  /// certificate has already vouched for the name.
  std::optional<std::string> check_host(const net::request& head, bool secure) const;

  /// For a bearer token, which no browser adds unasked. WebSocket libraries make up an Origin from the host's
  /// name, so any of ours will do.
  std::optional<std::string> check_token_use(const net::request& head) const;

  /// For a session's cookie, which counts only from the dashboard's own page.
  std::optional<std::string> check_session_use(const net::request& head, bool secure) const;

private:
  bool is_own_name(std::string_view host) const;

  std::vector<std::string> names_;
};

/// `http://HOST:PORT` or `https://...`, as the client reached it.
std::string own_origin(const net::request& head, bool secure);

/// The token in the session's cookie, or empty.
std::string session_token(const net::request& head);

/// A value for Set-Cookie. A lifetime of zero erases the cookie.
std::string session_cookie(const net::request& head, bool secure, std::string_view token,
                           std::chrono::seconds lifetime);

}  // namespace troupe::actors::gateway
