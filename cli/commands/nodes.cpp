#include <fmt/format.h>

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

std::string node_table(const classad::ad& reply) {
  table rows({{"NAME"}, {"ID"}, {"ROLES"}, {"NETWORK"}, {"ADDRESS"}, {"VERSION"}, {"HEALTH"}});
  for (const classad::ad& node : classad::nested_ads(reply, "nodes")) {
    const auto cell = [&](const char* key) {
      std::string text = required_string(node, key);
      std::ranges::replace(text, ' ', ',');
      return text.empty() ? "-" : text;
    };
    std::string health = cell("health");
    if (health == "down") health += " since " + format_timestamp(required_integer(node, "last_seen"));
    rows.add(
        {cell("name"), cell("id"), cell("roles"), cell("network"), cell("address"), cell("version"), health});
  }
  std::string text;
  rows.flush(text);
  return text;
}

int run_nodes(arguments words) {
  std::string revoked;
  bool json = false;
  options("troupe nodes", "Lists the pool's nodes, or on the manager revokes one.", "troupe nodes")
      .value("--revoke", "NODE", "shut this node out for good: its id, or a name that no other has", revoked)
      .flag("--json", "print the list as JSON", json)
      .parse(words);
  client gateway = connect(config::settings::load());
  if (!revoked.empty()) {
    const classad::ad done = gateway.post("/v1/nodes/revoke", {{"node", revoked}});
    write_output(fmt::format("Revoked {} ({})\n", printable(required_string(done, "name")),
                             required_string(done, "id")));
    return 0;
  }
  const classad::ad reply = gateway.request({.path = "/v1/nodes"});
  write_output(json ? to_json(reply) + '\n' : node_table(reply));
  return 0;
}

const registration nodes_command({"nodes", "", "List the pool's nodes, or revoke one", run_nodes});

}  // namespace

}  // namespace troupe::cli
