#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "actors/gateway/browser_guard.hpp"
#include "actors/gateway/policy.hpp"
#include "actors/gateway/sign_in_links.hpp"
#include "actors/gateway/token_book.hpp"
#include "actors/protocol/forward_messages.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "net/server.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::actors::gateway {

/// A route for strangers: the code in its body is their proof.
inline constexpr std::string_view join_path = "/v1/join";
inline constexpr std::string_view terminal_path = "/v1/terminal";

/// Whether READ is enough. A WebSocket starts with a GET, but a terminal runs programs.
inline bool only_reads(const net::request& head) {
  return head.method == "GET" && head.path != terminal_path;
}

/// What a route asks of its caller. Those for admins alone also check `caller::admin`.
enum class need : std::uint8_t {
  /// READ for a GET; otherwise WRITE or ADMINISTRATOR.
  usual,
  /// READ or ADMINISTRATOR, whatever the method.
  acquaintance,
  /// READ for a GET, and otherwise WRITE, by the queue server's lists. An admin is who may change any job.
  queue,
  /// To come from a host that ALLOW_DAEMON admits, over TLS.
  joining,
  /// Anyone may call it, and the caller has no name.
  nothing,
};

/// Decides who a client is and what they may do. Any thread may call it.
class access {
public:
  explicit access(const config::settings& configured);

  /// The id of a TCP client's token, nothing for a client of the Unix socket or a stranger on a route
  /// for strangers, or a refusal. Never blocks.
  std::variant<std::string, net::response> admit(const net::request& head, const net::peer& from) const;

  /// The caller, or a refusal. May wait for the system's databases of users and hosts.
  std::variant<caller, net::response> authorize(const net::call& admitted, need wanted) const;
  /// The same for a queue route that another gateway has forwarded. A user of another UID_DOMAIN may at most
  /// read.
  std::variant<caller, net::response> authorize_forwarded(const voucher& by, bool reads) const;

  /// The jobs' Owner for a user's name, which may end in this node's UID_DOMAIN. May wait as `authorize`
  /// does.
  std::string owner_named(const std::string& user) const;

  token_book& tokens() const { return tokens_; }
  sign_in_links& links() const { return links_; }
  const browser_guard& browsers() const { return browsers_; }

private:
  visitor describe(const std::string& user, const net::peer& from) const;

  mutable token_book tokens_;
  mutable sign_in_links links_;
  /// A personal pool runs every job as its own user, so it serves nobody else but root.
  bool personal_;
  std::string domain_;
  std::string own_account_;
  std::vector<std::string> super_users_;
  visitor this_machine_;
  browser_guard browsers_;
  policy node_policy_;
  policy queue_policy_;
  access_list joiners_;
};

}  // namespace troupe::actors::gateway
