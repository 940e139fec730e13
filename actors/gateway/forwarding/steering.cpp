#include "actors/gateway/forwarding/steering.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/gateway/forwarding/placement.hpp"
#include "actors/gateway/forwarding/pool_search.hpp"
#include "actors/gateway/requests.hpp"
#include "net/certificate.hpp"

namespace troupe::actors::gateway {
namespace {

using route_step = void (*)(conversation&);

/// A 404 from the server that had the job a moment ago may mean that it has moved on.
void follow_job(conversation& talk, route_step follow, id_pattern job, const pool_server& holder,
                int tries_left) {
  if (tries_left > 0) {
    talk.on_not_found([=, asked = talk.request()](conversation& self, const net::response& refused) {
      self.request() = asked;
      locate_job(self, job, [=](conversation& resumed, const std::optional<pool_server>& found) {
        if (!found || found->node == holder.node) return resumed.reply(refused);
        follow_job(resumed, follow, job, *found, tries_left - 1);
      });
    });
  }
  talk.request().headers[forward_header] = "no";
  if (holder.node == own_server(talk).node) return follow(talk);
  pass_on(talk, holder, false);
}

void serve_here(conversation& talk, route_step follow, const std::optional<id_pattern>& job) {
  constexpr int moves_to_follow = 5;
  if (!job || !follows_ids(talk)) return follow(talk);
  locate_job(talk, *job, [follow, id = *job](conversation& self, const std::optional<pool_server>& found) {
    if (!found) return follow(self);
    follow_job(self, follow, id, *found, moves_to_follow);
  });
}

void pass_to_placed(conversation& talk, const std::string& node, const servers_found& found) {
  const auto placed = std::ranges::find(found.servers, node, &pool_server::node);
  if (placed != found.servers.end()) return pass_on(talk, *placed, true);
  if (!found.is_complete) return talk.reply(net::error_response(502, manager_is_away));
  talk.reply(
      net::error_response(409, "the queue server that first got this Idempotency-Key has left the pool"));
}

placement_book placements_of(const conversation& talk) {
  return placement_book(talk.stage()->configured().string("LOCAL_DIR"));
}

void give_first_live(conversation& talk, const std::vector<pool_server>& ranked, std::size_t place) {
  probe(talk, ranked[place], [=](conversation& self, const gateway_alive* found, const std::string&) {
    if (!found && place + 1 < ranked.size()) return give_first_live(self, ranked, place + 1);
    if (!found) return self.reply(net::error_response(502, "none of the pool's queue servers answers"));
    const std::string key = read_idempotency_key(self.request().headers);
    if (key.empty()) return pass_on(self, ranked[place], true);
    pass_to_placed(self, placements_of(self).enter(self.by().user, key, ranked[place].node), {ranked, false});
  });
}

/// Each user has their own order of the servers, the same at every node. So users spread over the servers,
/// and each finds their jobs where they left them.
void give_a_server(conversation& talk, servers_found& found) {
  std::vector<pool_server>& servers = found.servers;
  if (servers.empty()) {
    if (!found.is_complete) return talk.reply(net::error_response(502, manager_is_away));
    return talk.reply(
        net::error_response(404, "this node lacks the role SCHEDD, and its pool has no queue server"));
  }
  if (const std::string key = read_idempotency_key(talk.request().headers); !key.empty()) {
    if (const auto node = placements_of(talk).find(talk.by().user, key))
      return pass_to_placed(talk, *node, found);
  }
  std::ranges::sort(servers, {}, [&](const pool_server& each) {
    return std::pair(!each.up, net::sha256_hex(talk.by().user + '\0' + each.node));
  });
  give_first_live(talk, servers, 0);
}

}  // namespace

void steer(conversation& talk, route_step follow, const std::optional<id_pattern>& job) {
  const auto header = talk.request().headers.find(server_header);
  const std::string wanted(header == talk.request().headers.end() ? "" : trim(header->second));
  const node_facts facts = talk.stage()->facts();
  const bool has_server = facts.roles.contains(role::schedd);
  if (wanted.empty()) {
    if (has_server || talk.vouched() || !is_in_pool(facts)) return serve_here(talk, follow, job);
    return with_servers(talk, give_a_server);
  }
  if (has_server && (iequals(wanted, facts.name) || wanted == facts.id)) return serve_here(talk, follow, job);
  with_server_named(talk, wanted, [=](conversation& self, const pool_server& named) {
    if (has_server && named.node == facts.id) return serve_here(self, follow, job);
    pass_on(self, named, true);
  });
}

}  // namespace troupe::actors::gateway
