#include <fmt/format.h>

#include "cli/client/destination.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"

namespace troupe::cli {

namespace {

/// Empty unless the reply has an object under that key.
classad::ad object_under(const classad::ad& reply, const char* key) {
  const classad::value found = reply.evaluate(key);
  return found.as_ad() ? *found.as_ad() : classad::ad();
}

std::string text_under(const classad::ad& object, const char* key) {
  return printable(object.string(key).value_or(""));
}

std::string node_in_words(const classad::ad& node) {
  const std::string network = text_under(node, "network");
  return fmt::format("{} ({}) at {}, {}{}", text_under(node, "name"), text_under(node, "id"),
                     text_under(node, "address"), text_under(node, "broker").empty() ? "public" : "private",
                     network.empty() ? "" : ", in the network " + network);
}

std::string route_in_words(const classad::ad& path) {
  const std::string kind = text_under(path, "route");
  const std::string address = text_under(path, "address");
  if (kind == "relay") return "relay, through the broker at " + address;
  if (kind == "dial-back")
    return "dial-back: the broker asks the private node to call, and then it is direct";
  return fmt::format("{}, to {}", kind, address);
}

std::string link_in_words(const classad::ad& link) {
  const std::string state = text_under(link, "state");
  if (state == "none") return "none now; it is made when there is something to send";
  return state == "up" ? "up; " + route_in_words(link) : "unknown; the first node does not answer";
}

std::string traffic_in_words(const classad::ad& counted) {
  return fmt::format("{} bytes in {} messages", counted.integer("bytes").value_or(0),
                     counted.integer("messages").value_or(0));
}

int run_route(arguments words) {
  std::string from;
  std::string to;
  options("troupe route", "Shows how one node reaches another, and why.", "troupe route submit1 worker7")
      .positional("FROM", "a node's name or id, as 'troupe nodes' lists them", from)
      .positional("TO", "another node", to)
      .parse(words);
  const classad::ad reply =
      connect(config::settings::load()).request({.path = "/v1/route", .query = {{"from", from}, {"to", to}}});

  std::string shown;
  const auto line = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) shown += fmt::format("{:<9}{}\n", label, text);
  };
  line("From:", node_in_words(object_under(reply, "from")));
  line("To:", node_in_words(object_under(reply, "to")));
  line("Route:", route_in_words(reply));
  line("Why:", text_under(reply, "why"));
  const classad::ad link = object_under(reply, "link");
  line("Link:", link_in_words(link));
  line("Detour:", text_under(link, "detour"));
  if (const classad::ad relayed = object_under(reply, "relayed"); !relayed.empty()) {
    line("Relayed:", fmt::format("{} there, {} back", traffic_in_words(object_under(relayed, "forth")),
                                 traffic_in_words(object_under(relayed, "back"))));
  }
  write_output(shown);
  return 0;
}

const registration route_command({"route", "", "Show how one node reaches another", run_route});

}  // namespace

}  // namespace troupe::cli
