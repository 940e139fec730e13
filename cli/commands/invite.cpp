#include <fmt/format.h>

#include "cli/client/destination.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "cli/time_span.hpp"

namespace troupe::cli {

namespace {

void print_invitation(const classad::ad& made, std::int64_t uses) {
  const std::string code = required_string(made, "code");
  write_output(code + '\n');
  fmt::print(stderr, "Run this on {}, before {}:\n\n    troupe node --join {}\n\n",
             uses == 1 ? "the new machine" : fmt::format("up to {} machines", uses),
             format_timestamp(required_integer(made, "expires")), code);
  if (code.starts_with("127."))
    fmt::print(stderr,
               "The manager is on loopback, so only nodes on this machine can join. For others, "
               "set its CONDOR_HOST.\n");
}

int run_invite(arguments words) {
  std::vector<std::string> roles;
  std::optional<std::int64_t> uses;
  std::string expires;
  std::string cancelled;
  std::map<std::string, std::string> carried;
  options("troupe invite", "On the manager, prints a code with which a new node joins the pool.",
          "troupe invite --roles STARTD --uses 20 --expires 2h")
      .value("--roles", "ROLES", "any of SCHEDD, STARTD, NEGOTIATOR and COLLECTOR, between commas", roles)
      .value("--uses", "N", "how many nodes may join with it; one by default", uses)
      .value("--expires", "TIME", "how long it lasts, as 90s, 15m, 12h or 7d; a day by default", expires)
      .value("--uid-domain", "NAME", "the new node's UID_DOMAIN", carried["uid_domain"])
      .value("--filesystem-domain", "NAME", "its FILESYSTEM_DOMAIN", carried["filesystem_domain"])
      .value("--network", "NAME", "its PRIVATE_NETWORK_NAME; others then reach it through the broker",
             carried["network"])
      .value("--cancel", "CODE", "instead, end a code that has not expired", cancelled)
      .parse(words);
  if (roles.empty() == cancelled.empty())
    throw input_error("give either --roles, as in 'troupe invite --roles STARTD', or --cancel");
  client gateway = connect(config::settings::load());
  if (!cancelled.empty()) {
    gateway.post("/v1/invitations/cancel", {{"code", cancelled}});
    return 0;
  }
  classad::ad order{{"roles", fmt::to_string(fmt::join(roles, " "))}, {"uses", uses.value_or(1)}};
  if (!expires.empty()) order.set("lifetime", seconds_in_option("--expires", expires));
  for (const auto& [key, value] : carried) order.set(key, value);
  print_invitation(gateway.post("/v1/invitations", order), uses.value_or(1));
  return 0;
}

const registration invite_command({"invite", "", "Print a code with which a new node joins the pool",
                                   run_invite});

}  // namespace

}  // namespace troupe::cli
