// What programs ask about the node itself: its health, its metrics and its API.

#include <memory>
#include <vector>

#include "actors/gateway/metrics.hpp"
#include "actors/gateway/routes.hpp"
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
      plan(names::server, summarize_queue{talk.by()}, &metrics::add_queue);
      if (talk.stage()->configured().for_subsystem("SCHEDD").defined("MIRROR_DATABASE_URL"))
        plan(names::mirror, ask_mirror{}, &metrics::add_mirror);
    }
    if (roles.contains(role::collector)) {
      plan(names::collector, find_ads{}, &metrics::add_slots);
      if (!talk.stage()->configured().personal()) plan(names::broker, count_relayed{}, &metrics::add_relayed);
    }
    if (roles.contains(role::negotiator)) {
      plan(names::negotiator, count_cycles{}, &metrics::add_cycles);
      plan(names::negotiator, find_quotas{}, &metrics::add_groups);
    }
    if (roles.contains(role::registry)) plan(names::registry, list_nodes{}, &metrics::add_nodes);
  }

  void go_on(conversation& talk) {
    if (next_ < steps_.size()) return steps_[next_++](talk);
    talk.reply({200, found_.text(), {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}});
  }

private:
  template <class Answer>
  void plan(const char* actor_name, const message& question, void (metrics::*take)(const Answer&)) {
    steps_.emplace_back([this, actor_name, question, take](conversation& talk) {
      talk.ask<Answer>(actor_name, question,
                       [self = shared_from_this(), take](conversation& resumed, Answer& got) {
                         (self->found_.*take)(got);
                         self->go_on(resumed);
                       });
    });
  }

  std::vector<conversation::step> steps_;
  std::size_t next_ = 0;
  metrics found_;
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
      {.method = "GET",
       .path = "/healthz",
       .follow = get_health,
       .wanted = need::nothing,
       .answers_head = true},
      {"GET", "/metrics", get_metrics},
      {"GET", "/v1/openapi.json", get_openapi, {}, need::nothing},
  };
}

}  // namespace troupe::actors::gateway
