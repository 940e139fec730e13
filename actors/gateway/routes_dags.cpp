#include <fmt/format.h>

#include <climits>
#include <iterator>

#include "actors/gateway/routes.hpp"
#include "actors/protocol/workflow_messages.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::gateway {

namespace {

/// An error may quote the owner's files, so only the owner and admins get it.
std::string workflow_json(const workflow_graph& graph, const caller& by) {
  const bool shows_errors = by.admin || by.user == graph.owner;
  std::string json = fmt::format(R"({{"cluster":{},"ended":{},"nodes":[)", graph.cluster, graph.has_ended);
  const auto out = std::back_inserter(json);
  for (const workflow_graph::node& each : graph.nodes) {
    fmt::format_to(out, R"({}{{"name":{},"state":"{}","cluster":{},"retries":{},"workflow":{},"error":{}}})",
                   &each == graph.nodes.data() ? "" : ",", net::json_string(each.name), each.state,
                   each.cluster, each.retries, each.is_workflow,
                   net::json_string(shows_errors ? each.error : ""));
  }
  json += R"(],"dependencies":[)";
  for (const workflow_graph::dependency& each : graph.dependencies) {
    fmt::format_to(out, R"({}{{"parents":[{}],"children":[{}]}})",
                   &each == graph.dependencies.data() ? "" : ",", fmt::join(each.parents, ","),
                   fmt::join(each.children, ","));
  }
  return json + "]}\n";
}

void get_workflow(conversation& talk) {
  const std::string& path = talk.request().path;
  const std::int64_t cluster = to_integer(path.substr(path.rfind('/') + 1)).value_or(0);
  if (cluster < 1 || cluster > INT_MAX)
    throw input_error("name a workflow by its cluster, as in /v1/workflows/7");
  talk.ask<workflow_described>(names::server, describe_workflow{static_cast<int>(cluster)},
                               [](conversation& resumed, const workflow_described& found) {
                                 resumed.then(lane_for(found.graph->nodes.size()),
                                              [graph = found.graph](conversation& self) {
                                                self.reply({200, workflow_json(*graph, self.by())});
                                              });
                               });
}

}  // namespace

std::vector<route> dag_routes() {
  return {{"GET", "/v1/workflows/*", get_workflow, {}, need::queue}};
}

}  // namespace troupe::actors::gateway
