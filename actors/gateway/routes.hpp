#pragma once

#include "actors/gateway/conversation.hpp"
#include "actors/gateway/json_object.hpp"

namespace troupe::actors::gateway {

struct route {
  std::string_view method;
  /// With `*` for a job's id. A last `**` stands for the rest of the path.
  std::string_view path;
  void (*follow)(conversation&);
  std::vector<std::string_view> parameters;
  need wanted = need::usual;
};

/// The tables beside that of jobs, each in the routes_*.cpp of its name.
std::vector<route> member_routes();
std::vector<route> network_routes();
std::vector<route> operation_routes();
std::vector<route> share_routes();
std::vector<route> file_routes();
std::vector<route> monitoring_routes();
std::vector<route> web_routes();
std::vector<route> dag_routes();

const std::vector<route>& all_routes();

/// The first step of every request: finds its route and follows it.
void follow_route(conversation& talk);

}  // namespace troupe::actors::gateway
