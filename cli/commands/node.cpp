#include <unistd.h>

#include "actors/bridge/call_format.hpp"
#include "actors/node/run_node.hpp"
#include "cli/bridge/serve_call.hpp"
#include "cli/command.hpp"
#include "cli/first_start.hpp"
#include "cli/flags.hpp"
#include "runtime/config/joined.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli {

namespace {

/// Every account and job can read a command line, and a code may have uses left.
[[noreturn]] void go_on_without_code() {
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  ::execl(program.c_str(), "troupe", "node", nullptr);
  throw_errno("cannot run " + program.string());
}

int run_node_command(arguments words) {
  if (words.size() == 1 && words.front() == actors::bridge::call_flag) {
    serve_bridge_call();
    return 0;
  }
  std::string code;
  const auto operands =
      flags("troupe node",
            "Runs a node in the foreground, with the roles in DAEMON_LIST, until SIGTERM, Ctrl-C or 'troupe "
            "stop'.\n"
            "Without a configuration it is your personal pool, which other commands start when they need it.",
            "troupe node")
          .on("join CODE", "first join the pool whose manager printed this code", code)
          .on("f|oreground", "stay in the foreground, as a node always does", [](flag_reader&) {})
          .ignore("t|erminal")
          .refuse("b|ackground", "leave that to a service manager, or to the shell's &")
          .refuse("c|onfig FILE", "set TROUPE_CONFIG or CONDOR_CONFIG")
          .refuse("p|ort PORT", "set GATEWAY_PORT")
          .refuse("r|unfor MINUTES", "stop the node with SIGTERM or 'troupe stop'")
          .parse(words);
  if (!operands.empty())
    throw input_error("troupe node takes no argument such as '" + operands.front() + "'");
  join_if_invited(code);
  if (!code.empty()) go_on_without_code();
  actors::node::run_node(config::settings::load("MASTER"));
  return 0;
}

const registration node_command({"node", "condor_master", "Run a node in the foreground", run_node_command});

}  // namespace

}  // namespace troupe::cli
