#include "actors/node/run_node.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli {

namespace {

int run_node_command(arguments words) {
  const auto operands =
      flags("troupe node",
            "Runs a node in the foreground, with the roles in DAEMON_LIST, until SIGTERM, Ctrl-C or 'troupe "
            "stop'.\n"
            "Without a configuration it is your personal pool, which other commands start when they need it.",
            "troupe node")
          .on("f|oreground", "stay in the foreground, as a node always does", [](flag_reader&) {})
          .ignore("t|erminal")
          .refuse("b|ackground", "leave that to a service manager, or to the shell's &")
          .refuse("c|onfig FILE", "set TROUPE_CONFIG or CONDOR_CONFIG")
          .refuse("p|ort PORT", "set GATEWAY_PORT")
          .refuse("r|unfor MINUTES", "stop the node with SIGTERM or 'troupe stop'")
          .parse(words);
  if (!operands.empty())
    throw input_error("troupe node takes no argument such as '" + operands.front() + "'");
  actors::node::run_node(config::settings::load("MASTER"));
  return 0;
}

const registration node_command({"node", "condor_master", "Run a node in the foreground", run_node_command});

}  // namespace

}  // namespace troupe::cli
