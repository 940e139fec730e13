#pragma once

#include "actors/gateway/conversation.hpp"
#include "actors/gateway/json_object.hpp"

namespace troupe::actors::gateway {

struct route {
  std::string_view method;
  /// A `*` stands for its third segment, which under /v1/jobs and /v1/workflows is a job's id. A last `**`
  /// stands for the rest of the path.
  std::string_view path;
  void (*follow)(conversation&);
  std::vector<std::string_view> parameters;
  /// A route with `need::queue` is followed at the server that the request names. One with a job's id in its
  /// path, or in the parameter `job`, is followed at the server that has that job.
  need wanted = need::usual;
  /// Unless this is set: it then seeks the jobs itself, which a cluster may have at several servers.
  bool finds_jobs_itself = false;
  /// For a GET that changes nothing and that load balancers probe.
  bool answers_head = false;

  bool takes(std::string_view asked) const { return asked == method || (answers_head && asked == "HEAD"); }
};

/// The tables beside that of jobs, each in the routes_*.cpp of its name.
std::vector<route> member_routes();
std::vector<route> network_routes();
std::vector<route> operation_routes();
std::vector<route> share_routes();
std::vector<route> server_routes();
std::vector<route> file_routes();
std::vector<route> monitoring_routes();
std::vector<route> web_routes();
std::vector<route> dag_routes();

const std::vector<route>& all_routes();

/// The first step of every request: finds its route and follows it.
void follow_route(conversation& talk);

}  // namespace troupe::actors::gateway
