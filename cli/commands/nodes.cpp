#include <fmt/format.h>

#include <algorithm>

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

/// Gives each node whose server has a mirror the object `mirror`.
void add_mirrors(std::vector<classad::ad>& nodes, client& gateway) {
  classad::ad reply;
  try {
    reply = gateway.request({.path = "/v1/ads", .query = {{"type", "Mirror"}}});
  } catch (const input_error& fault) {
    return fmt::print(stderr, "WARNING: the collector gave no word of mirrors: {}\n", fault.what());
  }
  for (const classad::ad& report : classad::nested_ads(reply, "machines")) {
    const auto node = std::ranges::find(nodes, report.string("TroupeNode"),
                                        [](const classad::ad& each) { return each.string("id"); });
    if (node == nodes.end()) continue;
    node->set("mirror", classad::value(classad::ad{{"current", report.evaluate("MirrorIsCurrent")},
                                                   {"lag_seconds", report.evaluate("MirrorLagSeconds")},
                                                   {"lag_events", report.evaluate("MirrorLagEvents")},
                                                   {"fault", report.evaluate("MirrorFault")}}));
  }
}

std::string mirror_cell(const classad::ad& node) {
  const classad::value found = node.evaluate("mirror");
  const classad::ad* mirror = found.as_ad();
  if (mirror == nullptr) return "-";
  std::string text = mirror->evaluate("current").is_true()
                         ? "lag 0 s"
                         : fmt::format("lag {} s, {} events", mirror->integer("lag_seconds").value_or(0),
                                       mirror->integer("lag_events").value_or(0));
  if (const auto fault = mirror->string("fault")) text += "; " + printable(*fault);
  return text;
}

std::string node_table(const std::vector<classad::ad>& nodes) {
  const bool mirrored =
      std::ranges::any_of(nodes, [](const classad::ad& node) { return node.contains("mirror"); });
  std::vector<column> columns{{"NAME"}, {"ID"}, {"ROLES"}, {"NETWORK"}, {"ADDRESS"}, {"VERSION"}, {"HEALTH"}};
  if (mirrored) columns.push_back({"MIRROR"});
  table rows(std::move(columns));
  for (const classad::ad& node : nodes) {
    const auto cell = [&](const char* key) {
      std::string text = required_string(node, key);
      std::ranges::replace(text, ' ', ',');
      return text.empty() ? "-" : text;
    };
    std::string health = cell("health");
    if (health == "down") health += " since " + format_timestamp(required_integer(node, "last_seen"));
    std::vector cells{cell("name"),    cell("id"),      cell("roles"), cell("network"),
                      cell("address"), cell("version"), health};
    if (mirrored) cells.push_back(mirror_cell(node));
    rows.add(std::move(cells));
  }
  std::string text;
  rows.flush(text);
  return text;
}

int run_nodes(arguments words) {
  std::string revoked;
  bool json = false;
  options("troupe nodes", "Lists the pool's nodes, or on the manager revokes one.", "troupe nodes")
      .target("--revoke", "NODE", "shut this node out for good: its id, or a name that no other has", revoked)
      .flag("--json", "print the list as JSON", json)
      .parse(words);
  client gateway = connect(config::settings::load());
  if (!revoked.empty()) {
    const classad::ad done = gateway.post("/v1/nodes/revoke", {{"node", revoked}});
    write_output(fmt::format("Revoked {} ({})\n", printable(required_string(done, "name")),
                             required_string(done, "id")));
    return 0;
  }
  classad::ad reply = gateway.request({.path = "/v1/nodes"});
  std::vector<classad::ad> nodes = classad::nested_ads(reply, "nodes");
  add_mirrors(nodes, gateway);
  std::vector<classad::expr> listed(nodes.size());
  std::ranges::transform(nodes, listed.begin(), [](const classad::ad& node) { return classad::value(node); });
  reply.set("nodes", classad::value(std::move(listed)));
  write_output(json ? to_json(reply) + '\n' : node_table(nodes));
  return 0;
}

const registration nodes_command({"nodes", "", "List the pool's nodes, or revoke one", run_nodes});

}  // namespace

}  // namespace troupe::cli
