#include "actors/gateway/access.hpp"

#include <unistd.h>

#include <algorithm>

#include "runtime/system/account.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

net::response unauthorized(std::string_view cause) {
  auto answer = net::error_response(401, cause);
  answer.headers["WWW-Authenticate"] = "Bearer";
  return answer;
}

}  // namespace

access::access(const config::settings& configured)
    : tokens_(std::filesystem::path(configured.string("LOCAL_DIR")) / "token.key"),
      personal_(configured.personal()),
      admins_{"root", user_name(::geteuid())} {
  const auto domain = '@' + configured.string("UID_DOMAIN");
  for (const std::string& entry : configured.list("QUEUE_SUPER_USERS")) {
    const auto at = entry.find('@');
    if (at == std::string::npos || iequals(entry.substr(at), domain)) admins_.push_back(entry.substr(0, at));
  }
}

std::variant<std::string, net::response> access::admit(const net::request& head,
                                                       const net::peer& from) const {
  if (from.uid) {
    if (!personal_ || from.uid == 0U || from.uid == ::geteuid()) return std::string();
    return net::error_response(403, "this is another user's personal pool");
  }
  constexpr std::string_view scheme = "Bearer ";
  const auto header = head.headers.find("Authorization");
  if (header == head.headers.end() || !istarts_with(header->second, scheme)) {
    return unauthorized("send the header \"Authorization: Bearer TOKEN\"; `troupe token` prints a token");
  }
  try {
    return tokens_.verify(trim(std::string_view(header->second).substr(scheme.size())),
                          std::chrono::system_clock::now());
  } catch (const input_error& error) {
    return unauthorized(error.what());
  }
}

caller access::identify(const net::call& admitted) const {
  const std::string user = admitted.from.uid ? user_name(*admitted.from.uid) : admitted.caller;
  return {user, std::find(admins_.begin(), admins_.end(), user) != admins_.end()};
}

}  // namespace troupe::actors::gateway
