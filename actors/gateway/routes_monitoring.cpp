// What programs ask about the node itself: its health, its metrics and its API.

#include <set>

#include "actors/gateway/metrics.hpp"
#include "actors/gateway/routes.hpp"
#include "actors/protocol/network_messages.hpp"
#include "actors/protocol/order_messages.hpp"

namespace troupe::actors::gateway {

/// openapi.json, which cmake/OpenApi.cmake embeds.
extern const char* const openapi_document;

namespace {

void reply_healthy(conversation& talk) {
  talk.reply({200, "{\"status\":\"ok\"}\n"});
}

/// The queue server answers only from what is on disk, so a disk that hangs shows too.
void get_health(conversation& talk) {
  talk.ask<order_answer>(names::node, node_order{}, [](conversation& resumed, const order_answer&) {
    if (!resumed.stage()->facts().roles.contains(role::schedd)) return reply_healthy(resumed);
    resumed.ask<queue_summary>(names::server, summarize_queue{},
                               [](conversation& asked, const queue_summary&) { reply_healthy(asked); });
  });
}

/// Asks this node's own roles, one after another, so that no other node can make a scrape fail.
class scrape : public std::enable_shared_from_this<scrape> {
public:
  explicit scrape(conversation& talk) {
    const role_set roles = talk.stage()->facts().roles;
    if (roles.contains(role::schedd)) {
      plan<queue_summary>(names::server, summarize_queue{talk.by()}, &metrics::add_queue);
      if (talk.stage()->configured().for_subsystem("SCHEDD").defined("MIRROR_DATABASE_URL"))
        plan<mirror_status>(names::mirror, ask_mirror{}, &metrics::add_mirror);
    }
    if (roles.contains(role::collector)) plan<ads_found>(names::collector, find_ads{}, &metrics::add_slots);
    if (roles.contains(role::negotiator))
      plan<quotas_found>(names::negotiator, find_quotas{}, &metrics::add_groups);
    if (roles.contains(role::registry)) {
      plan<node_list>(names::registry, list_nodes{}, [this](metrics& found, const node_list& members) {
        found.add_nodes(members);
        plan_relays(members);
      });
    }
  }

  void go_on(conversation& talk) {
    if (steps_.empty()) {
      if (relayed_) found_.add_relayed(*relayed_);
      return talk.reply({200, found_.text(), {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}});
    }
    const conversation::step next = std::move(steps_.back());
    steps_.pop_back();
    next(talk);
  }

private:
  template <class Answer>
  void plan(const char* actor_name, const message& question,
            std::function<void(metrics&, const Answer&)> take) {
    steps_.emplace_back([this, actor_name, question, take = std::move(take)](conversation& talk) {
      talk.ask<Answer>(actor_name, question,
                       [self = shared_from_this(), take](conversation& resumed, Answer& got) {
                         take(self->found_, got);
                         self->go_on(resumed);
                       });
    });
  }

  /// The broker counts by pairs. Two nodes that only run jobs never speak.
  void plan_relays(const node_list& members) {
    relayed_ = 0;
    std::set<std::string> paired;
    for (const listed_node& from : members.nodes) {
      if (from.roles == to_string(role::startd)) continue;
      paired.insert(from.id);
      for (const listed_node& to : members.nodes) {
        if (paired.contains(to.id)) continue;
        plan<relay_traffic>(names::broker, ask_traffic{from.id, to.id},
                            [this](metrics&, const relay_traffic& counted) {
                              *relayed_ += counted.forth.bytes + counted.back.bytes;
                            });
      }
    }
  }

  std::vector<conversation::step> steps_;
  metrics found_;
  std::optional<std::uint64_t> relayed_;
};

void get_metrics(conversation& talk) {
  std::make_shared<scrape>(talk)->go_on(talk);
}

void get_openapi(conversation& talk) {
  talk.reply({200, openapi_document});
}

}  // namespace

std::vector<route> monitoring_routes() {
  return {
      {"GET", "/healthz", get_health, {}, need::nothing},
      {"GET", "/metrics", get_metrics},
      {"GET", "/v1/openapi.json", get_openapi, {}, need::nothing},
  };
}

}  // namespace troupe::actors::gateway
