#include <fmt/format.h>

#include "actors/gateway/routes.hpp"
#include "actors/protocol/network_messages.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {

namespace {

std::string card_json(const node_card& node) {
  using net::json_string;
  return fmt::format(R"({{"id":{},"name":{},"address":{},"network":{},"broker":{}}})", json_string(node.id),
                     json_string(node.name), json_string(node.contact.address),
                     json_string(node.contact.network), json_string(node.contact.broker));
}

std::string link_json(const std::optional<link_state>& link) {
  if (!link) return R"({"state":"unknown"})";
  if (!link->path) return R"({"state":"none"})";
  const link_path& path = *link->path;
  return fmt::format(R"({{"state":"up","route":"{}","address":{},"detour":{}}})", to_string(path.route.kind),
                     net::json_string(path.route.address), net::json_string(path.detour));
}

std::string traffic_json(const std::optional<relay_traffic>& relayed) {
  if (!relayed) return "null";
  return fmt::format(R"({{"forth":{{"bytes":{},"messages":{}}},"back":{{"bytes":{},"messages":{}}}}})",
                     relayed->forth.bytes, relayed->forth.messages, relayed->back.bytes,
                     relayed->back.messages);
}

void reply_with_route(conversation& talk, const route_report& report) {
  if (!report.error.empty()) return talk.reply(net::error_response(404, report.error));
  const net::route planned = net::choose_route(report.from.contact, report.to.contact);
  talk.reply({200, fmt::format(R"({{"from":{},"to":{},"route":"{}","address":{},"why":{},"link":{},)"
                               R"("relayed":{}}})"
                               "\n",
                               card_json(report.from), card_json(report.to), to_string(planned.kind),
                               net::json_string(planned.address),
                               net::json_string(net::explain_route(report.from.contact, report.to.contact)),
                               link_json(report.link), traffic_json(report.relayed))});
}

void get_route(conversation& talk) {
  if (talk.stage()->configured().personal()) throw input_error("a personal pool is one node, with no routes");
  const auto node_in = [&query = talk.request().query](const char* parameter) {
    const auto found = query.find(parameter);
    if (found == query.end() || found->second.empty())
      throw input_error(fmt::format("the parameter '{}' must name a node", parameter));
    return found->second;
  };
  talk.ask<route_report>({aliases::manager, names::directory}, ask_route{node_in("from"), node_in("to")},
                         reply_with_route);
}

const key_list route_ends{"from", "to"};

}  // namespace

std::vector<route> network_routes() {
  return {{"GET", "/v1/route", get_route, route_ends}};
}

}  // namespace troupe::actors::gateway
