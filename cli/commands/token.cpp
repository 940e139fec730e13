#include <fmt/format.h>
#include <unistd.h>

#include "cli/client/destination.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

void list_tokens(client& gateway) {
  table rows({{"ID"}, {"USER"}, {"EXPIRES"}});
  for (const classad::ad& each : classad::nested_ads(gateway.request({.path = "/v1/tokens"}), "tokens")) {
    rows.add({required_string(each, "id"), required_string(each, "user"),
              format_timestamp(required_integer(each, "expires"))});
  }
  std::string text;
  rows.flush(text);
  write_output(text);
}

int run_token(arguments words) {
  std::optional<std::int64_t> lifetime;
  bool lists = false;
  std::string revoked;
  std::string user;
  options("troupe token", "Prints a bearer token with which a program can use this node's HTTP API as you.",
          "TOKEN=$(troupe token --lifetime 3600)")
      .value("--lifetime", "SECONDS", "how long the token is valid", lifetime)
      .flag("--list", "instead, list your tokens; for an admin, everyone's", lists)
      .value("--revoke", "TOKEN", "instead, end a token, given whole or by its id", revoked)
      .value("--revoke-user", "USER", "instead, end all of a user's tokens", user)
      .parse(words);
  if (std::ranges::count(std::array{lifetime.has_value(), lists, !revoked.empty(), !user.empty()}, true) > 1)
    throw input_error("give only one of --lifetime, --list, --revoke and --revoke-user");
  client gateway = connect(config::settings::load());
  if (lists) {
    list_tokens(gateway);
    return 0;
  }
  if (!revoked.empty() || !user.empty()) {
    const auto done = gateway.post("/v1/tokens/revoke", {{user.empty() ? "token" : "user", revoked + user}});
    write_output(fmt::format("Revoked {} token(s)\n", required_integer(done, "revoked")));
    return 0;
  }
  const access_token issued = gateway.token(lifetime);
  write_output(issued.token + '\n');
  if (::isatty(STDERR_FILENO) != 0) {
    fmt::print(stderr, "Valid at {} until {}, in the header 'Authorization: Bearer TOKEN'.\n", issued.url,
               format_timestamp(issued.expires));
  }
  return 0;
}

const registration token_command({"token", "", "Print, list or revoke tokens for the HTTP API", run_token});

}  // namespace

}  // namespace troupe::cli
