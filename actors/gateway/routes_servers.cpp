// The pool's queue servers, and moves between them.

#include <fmt/format.h>

#include "actors/gateway/forwarding/pool_change.hpp"
#include "actors/gateway/forwarding/pool_search.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/routes.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

void get_servers(conversation& talk) {
  with_servers(talk, [](conversation& self, const servers_found& found) {
    std::vector<std::string> rows;
    rows.reserve(found.servers.size());
    for (const auto& [node, name, up] : found.servers) {
      rows.push_back(fmt::format(R"({{"name":{},"id":{},"up":{}}})", net::json_string(name),
                                 net::json_string(node), up));
    }
    self.reply({200, fmt::format("{{\"servers\":[{}],\"complete\":{}}}\n", fmt::join(rows, ","),
                                 found.is_complete)});
  });
}

void get_server_of_job(conversation& talk) {
  const id_pattern id = parse_id(path_segment(talk.request(), 2));
  locate_job(talk, id, [id](conversation& resumed, const std::optional<pool_server>& found) {
    if (!found) return resumed.reply(net::error_response(404, "there is no job " + id_text(id)));
    resumed.reply({200, fmt::format("{{\"name\":{},\"id\":{}}}\n", net::json_string(found->name),
                                    net::json_string(found->node))});
  });
}

void move_own_jobs(conversation& talk, const std::vector<job_selector>& select, const pool_server& target) {
  // Jobs are frozen from the start of a move, so one that cannot end does not begin.
  probe(talk, target, [=](conversation& self, const gateway_alive* found, const std::string& cause) {
    if (!found) return self.reply(net::error_response(502, cause));
    self.ask<jobs_changed>(names::server, move_jobs{self.by(), select, target.node, target.name},
                           [](conversation& resumed, jobs_changed& done) {
                             if (!asks_for_own_jobs(resumed)) done.shared_clusters.clear();
                             resumed.reply(changes_reply(done));
                           });
  });
}

void post_moves(conversation& talk) {
  const json_object body = json_object::parse(talk.request().body);
  body.allow_only({"select", "to"});
  const std::string to = body.text("to").value_or("");
  const std::vector<job_selector> select = read_selectors(body);
  if (to.empty() || select.empty()) throw input_error(R"(the body needs "to", and a selector in "select")");
  with_server_named(talk, to, [=](conversation& self, const pool_server& target) {
    if (is_alone(*self.stage()) && target.node != own_server(self).node) {
      return self.reply(net::error_response(
          409, "this server shares its ids with no other, so its jobs cannot move. Give it a SCHEDD_INDEX"));
    }
    if (!names_ids(select) || !follows_ids(self)) return move_own_jobs(self, select, target);
    change_anywhere(
        self, {"/v1/moves", {{"to", target.node}}, select, job_order::repetition::is_harmless, target.node},
        [](conversation& resumed, const jobs_changed& done, const std::vector<missing_server>& missing) {
          resumed.reply(changes_reply(done, missing));
        });
  });
}

}  // namespace

std::vector<route> server_routes() {
  return {
      {"GET", "/v1/servers", get_servers},
      {"GET", "/v1/jobs/*/server", get_server_of_job, {}, need::queue, true},
      {"POST", "/v1/moves", post_moves, {}, need::queue},
  };
}

}  // namespace troupe::actors::gateway
