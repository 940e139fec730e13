#include <fmt/format.h>
#include <unistd.h>

#include "cli/client/destination.hpp"
#include "cli/client/login.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "net/certificate.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/config/joined.hpp"
#include "runtime/system/file.hpp"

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

void print_login_code(client& gateway, const config::settings& settings,
                      std::optional<std::int64_t> lifetime) {
  constexpr std::int64_t thirty_days = 30 * 24 * 60 * 60;
  const access_token issued = gateway.token(lifetime.value_or(thirty_days));
  login_code code{.token = issued.token};
  // A certificate of the admin's is not the pool's authority's to vouch for.
  if (!gateway.node().personal && !settings.defined("GATEWAY_CERTIFICATE_FILE")) {
    const auto identity = config::joined_file(settings.string("LOCAL_DIR")).parent_path();
    code.fingerprint = net::fingerprint_of(read_file(identity / "authority.pem"));
  }
  write_output(code.text() + '\n');
  if (::isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr,
             "Valid until {}. On the other machine, run this and paste the line above:\n  troupe login {}\n",
             format_timestamp(issued.expires), issued.url);
}

int run_token(arguments words) {
  std::optional<std::int64_t> lifetime;
  bool for_login = false;
  bool lists = false;
  std::string revoked;
  std::string user;
  options("troupe token", "Prints a bearer token with which a program can use this node's HTTP API as you.",
          "TOKEN=$(troupe token --lifetime 3600)")
      .value("--lifetime", "SECONDS", "how long the token is valid", lifetime)
      .flag("--login", "print it as a code for 'troupe login', by default for 30 days", for_login)
      .flag("--list", "instead, list your tokens; for an admin, everyone's", lists)
      .target("--revoke", "TOKEN", "instead, end a token, given whole or by its id", revoked)
      .target("--revoke-user", "USER", "instead, end all of a user's tokens", user)
      .parse(words);
  if (std::ranges::count(
          std::array{lifetime.has_value() || for_login, lists, !revoked.empty(), !user.empty()}, true) > 1)
    throw input_error("give only one of --lifetime or --login, --list, --revoke and --revoke-user");
  const config::settings settings = config::settings::load();
  client gateway = connect(settings);
  if (for_login) {
    print_login_code(gateway, settings, lifetime);
    return 0;
  }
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
