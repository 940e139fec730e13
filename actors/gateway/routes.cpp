#include "actors/gateway/routes.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "actors/gateway/ad_listing.hpp"
#include "actors/gateway/feed.hpp"
#include "actors/gateway/forwarding/pool_change.hpp"
#include "actors/gateway/forwarding/pool_listing.hpp"
#include "actors/gateway/forwarding/reach.hpp"
#include "actors/gateway/forwarding/steering.hpp"
#include "actors/gateway/job_lookup.hpp"
#include "actors/gateway/json_object.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/submitting.hpp"
#include "actors/protocol/node_messages.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/version.hpp"

namespace troupe::actors::gateway {
namespace {

using net::json_string;

void require_empty_body(conversation& talk) {
  json_object::parse(talk.request().body).allow_only({});
}

void post_cluster(conversation& talk) {
  require_empty_body(talk);
  talk.ask<cluster_reserved>(names::server, reserve_cluster{talk.by()},
                             [](conversation& resumed, const cluster_reserved& done) {
                               resumed.reply({201, fmt::format("{{\"cluster\":{}}}\n", done.cluster)});
                             });
}

template <job_source Source>
void list_from(conversation& talk) {
  list_jobs(talk, Source);
}

void get_job(conversation& talk) {
  const id_pattern id = parse_id(path_segment(talk.request(), 2));
  if (!id.proc)
    throw input_error(
        fmt::format("name one job, as in {0}.0, or list the cluster with /v1/jobs?ids={0}", id.cluster));
  const job_query query = read_job_query(talk.request().query, job_source::queue);
  const auto show = [shown = query.shown](conversation& resumed, const classad::ad& job) {
    resumed.reply(job_reply(job, shown));
  };
  with_job(talk, id, show, query.search.whole_ads);
}

void get_totals(conversation& talk) {
  talk.ask<queue_summary>(
      names::server, summarize_queue{talk.by()},
      [](conversation& resumed, const queue_summary& summary) { resumed.reply(totals_reply(summary)); });
}

using change_reply = std::function<net::response(const jobs_changed&, const std::vector<missing_server>&)>;

void carry_out(conversation& talk, change_jobs change, const change_reply& reply_for) {
  for (job_selector& each : change.select) {
    if (each.owner) each.owner = talk.stage()->rules().owner_named(*each.owner);
  }
  if (names_ids(change.select) && follows_ids(talk)) {
    return change_anywhere(
        talk, order_for(change),
        [reply_for](conversation& resumed, const jobs_changed& done,
                    const std::vector<missing_server>& missing) { resumed.reply(reply_for(done, missing)); });
  }
  change.by = talk.by();
  talk.ask<jobs_changed>(names::server, std::move(change),
                         [reply_for](conversation& resumed, jobs_changed& done) {
                           if (!asks_for_own_jobs(resumed)) done.shared_clusters.clear();
                           resumed.reply(reply_for(done, {}));
                         });
}

void post_actions(conversation& talk) {
  carry_out(talk, read_change(talk.request().body), changes_reply);
}

template <job_action Action>
void change_one(conversation& talk) {
  const std::string id(path_segment(talk.request(), 2));
  carry_out(talk, read_short_change(Action, id, talk.request().body),
            [id](const jobs_changed& done, const std::vector<missing_server>& missing) {
              return short_change_reply(done, id, missing);
            });
}

void list_machines(conversation& talk) {
  const auto query = read_machine_query(talk.request().query);
  reply_with_ads(talk, type_sought(query), query);
}

void reply_node(conversation& talk, const queue_summary& summary) {
  const backstage& stage = *talk.stage();
  const node_facts facts = stage.facts();
  std::vector<std::string_view> roles;
  for (const role each : {role::collector, role::negotiator, role::schedd, role::startd}) {
    if (facts.roles.contains(each)) roles.push_back(to_string(each));
  }
  talk.reply(
      {200, fmt::format(R"({{"name":{},"id":{},"roles":"{}","address":{},"collector_host":{},"version":{},)"
                        R"("pid":{},"personal":{},"gateway_port":{},"user":{},"seq":{}}})"
                        "\n",
                        json_string(facts.name), json_string(facts.id), fmt::join(roles, " "),
                        json_string(facts.address), json_string(stage.configured().string("COLLECTOR_HOST")),
                        json_string(version()), ::getpid(), stage.configured().personal(), stage.port(),
                        json_string(talk.by().user), summary.newest_seq)});
}

void get_node(conversation& talk) {
  if (!talk.stage()->facts().roles.contains(role::schedd)) return reply_node(talk, {});
  talk.ask<queue_summary>(names::server, summarize_queue{talk.by()}, reply_node);
}

void post_stop(conversation& talk) {
  if (!talk.by().admin) return talk.reply(net::error_response(403, "only an admin may stop the node"));
  require_empty_body(talk);
  talk.reply({202, "{}\n"}, [stage = talk.stage(), user = talk.by().user] {
    stage->tell_actor(stop_node{"asked by " + user});
  });
}

const key_list listing_parameters{"ids", "owners", "constraint", "projection", "limit", "after"};

const std::vector<route> job_routes{
    {"POST", "/v1/jobs", submit_request},
    {"POST", "/v1/clusters", post_cluster},
    {"GET", "/v1/jobs", list_from<job_source::queue>, listing_parameters},
    {"GET", "/v1/history", list_from<job_source::history>, listing_parameters},
    {"GET", "/v1/jobs/*", get_job, {"projection"}},
    {"GET", "/v1/totals", get_totals},
    {"POST", "/v1/jobs/actions", post_actions},
    {"POST", "/v1/jobs/*/hold", change_one<job_action::hold>},
    {"POST", "/v1/jobs/*/release", change_one<job_action::release>},
    {"DELETE", "/v1/jobs/*", change_one<job_action::remove>},
    {"PATCH", "/v1/jobs/*", change_one<job_action::edit>},
    {"GET", "/v1/events", follow_feed, {"after", "ids", "owners", "events"}},
};

const std::vector<route> node_routes{
    {"GET", "/v1/machines", list_machines, {"constraint", "projection", "type"}},
    {"GET", "/v1/node", get_node, {}, need::acquaintance},
    {"POST", "/v1/node/stop", post_stop},
};

bool fits_route(std::string_view path, std::string_view wanted) {
  return wanted.ends_with("**") ? path.starts_with(wanted.substr(0, wanted.size() - 2)) : path == wanted;
}

/// The path as its routes write it. One that spells the third segment out wins over a `*`.
std::string pattern_of(const net::request& request) {
  std::string path = request.path;
  const std::string_view id = path_segment(request, 2);
  if (id.empty() ||
      std::ranges::any_of(all_routes(), [&](const route& each) { return fits_route(path, each.path); }))
    return path;
  return path.replace(static_cast<std::size_t>(id.data() - request.path.data()), id.size(), "*");
}

std::optional<id_pattern> job_named(const route& chosen, const net::request& request) {
  if (chosen.finds_jobs_itself) return std::nullopt;
  if (chosen.path.starts_with("/v1/jobs/*") || chosen.path.starts_with("/v1/workflows/*"))
    return parse_id(path_segment(request, 2));
  const auto given = request.query.find("job");
  return given == request.query.end() ? std::nullopt : std::optional(parse_id(given->second));
}

void check_parameter_names(const net::request& request, const route& chosen) {
  std::set<std::string_view, iless> seen;
  for (const auto& [name, value] : request.query) {
    require_known(name, chosen.parameters, "parameter");
    if (!seen.insert(name).second) throw input_error(fmt::format("the query names \"{}\" twice", name));
  }
}

void take_route(conversation& talk, const route& chosen) {
  const net::request& request = talk.request();
  // A client learns a server's name, address and newest event from its node.
  const bool describes_server =
      chosen.follow == get_node && (talk.vouched() || request.headers.contains(server_header));
  const bool is_for_server = chosen.wanted == need::queue || describes_server;
  if (talk.vouched() && !is_for_server)
    return talk.reply(net::error_response(403, "only the routes of a queue are forwarded"));
  if (!talk.authorize(chosen.wanted)) return;
  check_parameter_names(request, chosen);
  if (!is_for_server) return chosen.follow(talk);
  steer(talk, chosen.follow, job_named(chosen, request));
}

}  // namespace

const std::vector<route>& all_routes() {
  static const std::vector<route> routes = [] {
    std::vector<route> joined = job_routes;
    for (route& each : joined) {
      each.wanted = need::queue;
      each.finds_jobs_itself = each.method != "GET";
    }
    joined.insert(joined.end(), node_routes.begin(), node_routes.end());
    for (const auto table : {member_routes, network_routes, operation_routes, share_routes, server_routes,
                             file_routes, monitoring_routes, web_routes, dag_routes}) {
      std::ranges::copy(table(), std::back_inserter(joined));
    }
    return joined;
  }();
  return routes;
}

void follow_route(conversation& talk) {
  const net::request& request = talk.request();
  const std::string pattern = pattern_of(request);
  std::vector<std::string_view> methods;
  for (const route& each : all_routes()) {
    if (!fits_route(pattern, each.path)) continue;
    methods.push_back(each.method);
    if (each.takes(request.method)) return take_route(talk, each);
  }
  if (methods.empty())
    return talk.reply(net::error_response(404, fmt::format("there is no route {:.200}", request.path)));
  const auto allowed = fmt::to_string(fmt::join(methods, ", "));
  auto refused = net::error_response(405, "this route takes " + allowed);
  refused.headers["Allow"] = allowed;
  talk.reply(std::move(refused));
}

}  // namespace troupe::actors::gateway
