#pragma once

#include <string>
#include <variant>
#include <vector>

#include "actors/protocol/gateway_messages.hpp"
#include "net/server.hpp"
#include "net/token.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::actors::gateway {

/// Decides who a client is and whether they are an admin. Any thread may call it.
class access {
public:
  explicit access(const config::settings& configured);

  /// The subject of a TCP client's token, an empty name for a client of the Unix socket, or a refusal. Never
  /// blocks.
  std::variant<std::string, net::response> admit(const net::request& head, const net::peer& from) const;

  /// May wait for the system's database of users.
  caller identify(const net::call& admitted) const;

  const net::token_authority& tokens() const { return tokens_; }

private:
  net::token_authority tokens_;
  /// A personal pool runs every job as its own user, so it serves nobody else but root.
  bool personal_;
  std::vector<std::string> admins_;
};

}  // namespace troupe::actors::gateway
