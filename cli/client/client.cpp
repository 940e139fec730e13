#include "cli/client/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "cli/client/reply.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

// The first page is small, so that `| head` and early stops are quick. Whole ads weigh kilobytes each.
constexpr std::int64_t small_page = 2'000;
constexpr std::int64_t large_page = 20'000;

constexpr int status_unknown_caller = 401;
constexpr int status_no_such_thing = 404;
constexpr int status_referred = 421;
constexpr int status_server_unreached = 502;
constexpr int status_not_committed = 503;
constexpr int status_server_lost = 504;

net::request post_of(std::string path, std::string body = "{}") {
  return {.method = "POST",
          .path = std::move(path),
          .query = {},
          .headers = {{"Content-Type", "application/json"}},
          .body = std::move(body)};
}

net::request get_of(std::string path) {
  net::request message;
  message.path = std::move(path);
  return message;
}

void add_parameter(net::request& message, const char* name, const std::string& text) {
  if (!text.empty()) message.query[name] = text;
}

void add_parameter(net::request& message, const char* name, const std::vector<std::string>& items) {
  add_parameter(message, name, fmt::to_string(fmt::join(items, ",")));
}

void set_unless_empty(classad::ad& object, const classad::name& key, const std::string& text) {
  if (!text.empty()) object.set(key, text);
}

std::string random_key() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

job_counts counts_of(const classad::ad& object) {
  return {.idle = required_integer(object, "idle"),
          .running = required_integer(object, "running"),
          .removed = required_integer(object, "removed"),
          .completed = required_integer(object, "completed"),
          .held = required_integer(object, "held")};
}

std::vector<std::string> missing_in(const classad::ad& reply) {
  std::vector<std::string> causes;
  if (!reply.contains("missing")) return causes;
  for (const classad::ad& each : nested_ads(reply, "missing"))
    causes.push_back(required_string(each, "error"));
  return causes;
}

[[noreturn]] void report_unknown_outcome(std::string_view cause) {
  throw input_error(fmt::format(
      "the node went away before it answered ({}), so it is unknown whether it did what was asked. Look at "
      "'troupe q' and 'troupe history' before you try again.",
      cause));
}

}  // namespace

no_node::no_node(const std::filesystem::path& socket)
    : input_error(
          fmt::format("no Troupe node listens at {}. Start one with 'troupe node'.", socket.string())) {}

no_node::no_node(const net::remote_server& server, std::string_view cause)
    : input_error(
          fmt::format("{}. You are logged in to {}; 'troupe logout' ends that.", cause, server.url())) {}

client::client(endpoint where) : where_(std::move(where)), http_(where_.place()) {
  if (where_.remote) std::signal(SIGPIPE, SIG_IGN);  // OpenSSL writes without MSG_NOSIGNAL.
}

const node_info& client::node(bool fresh) {
  if (node_ && !fresh && !node_is_stale_) return *node_;
  const auto reply = call(get_of("/v1/node"), repeat::while_node_lives);
  node_is_stale_ = false;
  const bool is_this_node = !where_.remote && where_.server.empty();
  return node_.emplace(
      node_info{.name = required_string(reply, "name"),
                .address = required_string(reply, "address"),
                .version = required_string(reply, "version"),
                .pid = is_this_node ? required_integer(reply, "pid") : 0,
                .personal = reply.boolean("personal").value_or(false),
                .gateway_port = required_integer(reply, "gateway_port"),
                .user = required_string(reply, "user"),
                .seq = required_integer(reply, "seq"),
                .collector_host = reply.string("collector_host").value_or(""),
                .id = reply.string("id").value_or(""),
                .has_queue = reply.string("roles").value_or("SCHEDD").find("SCHEDD") != std::string::npos});
}

const node_info& client::server() {
  if (!node().has_queue) totals();  // The answer to any route of a queue says which server was given.
  return node();
}

void client::select(std::string server) {
  node_is_stale_ = node_is_stale_ || server != where_.server;
  where_.server = std::move(server);
}

void client::turn_to(const std::string& id) {
  const net::response answer = fetch(get_of(fmt::format("/v1/jobs/{}/server", id)));
  if (answer.status == status_no_such_thing) return;
  std::string holder = required_string(body_of(answer), "id");
  if (holder != node().id) select(std::move(holder));
}

server_roll client::servers() {
  const auto reply = call(get_of("/v1/servers"), repeat::while_node_lives);
  server_roll roll{{}, reply.evaluate("complete").is_true()};
  for (const auto& each : nested_ads(reply, "servers"))
    roll.servers.push_back({required_string(each, "name"), required_string(each, "id")});
  return roll;
}

std::int64_t client::reserve_cluster() {
  return required_integer(call(post_of("/v1/clusters"), repeat::while_node_lives), "cluster");
}

submit_receipt client::submit(const classad::ad& cluster_ad, std::span<const classad::ad> jobs,
                              std::optional<std::int64_t> reserved_cluster) {
  std::string body = "{";
  if (reserved_cluster) body += fmt::format("\"cluster\":{},", *reserved_cluster);
  body += "\"cluster_ad\":";
  classad::append_json(body, cluster_ad);
  body += ",\"jobs\":[";
  for (classad::ad differences : jobs) {
    if (body.back() != '[') body += ',';
    differences.set_parent(nullptr);
    classad::append_json(body, differences);
  }
  body += "]}";
  auto message = post_of("/v1/jobs", std::move(body));
  message.headers["Idempotency-Key"] = random_key();

  const auto reply = call(message, repeat::until_known);
  submit_receipt receipt{required_integer(reply, "cluster"), required_integer(reply, "count"), {}};
  if (const auto warnings = reply.evaluate("warnings"); warnings.as_list()) {
    for (const auto& each : *warnings.as_list()) receipt.warnings.emplace_back(evaluate(each).text());
  }
  return receipt;
}

void client::queue(const job_query& query, const ad_visitor& visit) {
  visit_pages("/v1/jobs", query, visit);
}

void client::history(const job_query& query, const ad_visitor& visit) {
  visit_pages("/v1/history", query, visit);
}

queue_totals client::totals() {
  const auto reply = call(get_of("/v1/totals"), repeat::while_node_lives);
  return {counts_of(nested_ad(reply, "all")), counts_of(nested_ad(reply, "mine"))};
}

std::vector<classad::ad> client::machines(const std::string& constraint,
                                          const std::vector<std::string>& projection,
                                          const std::string& type) {
  auto message = get_of("/v1/machines");
  add_parameter(message, "constraint", constraint);
  add_parameter(message, "projection", projection);
  add_parameter(message, "type", type);
  return nested_ads(call(message, repeat::while_node_lives), "machines");
}

std::vector<action_result> client::act(const job_action& action) {
  action_outcome outcome = attempt(action);
  if (!outcome.missing.empty()) throw input_error(outcome.missing.front());
  return std::move(outcome.results);
}

action_outcome client::attempt(const job_action& action) {
  classad::ad body{{"action", action.verb}};
  set_unless_empty(body, "reason", action.reason);
  if (action.subcode) body.set("subcode", *action.subcode);
  if (action.by) body.set("by", *action.by);
  if (!action.attributes.empty()) body.set("attributes", classad::value(action.attributes));
  return post_order("/v1/jobs/actions", action.select, std::move(body));
}

action_outcome client::move(const std::vector<job_selector>& select, const std::string& to) {
  return post_order("/v1/moves", select, {{"to", to}});
}

action_outcome client::post_order(std::string path, const std::vector<job_selector>& select,
                                  classad::ad body) {
  std::vector<classad::expr> selectors;
  for (const job_selector& each : select) {
    classad::ad selector;
    set_unless_empty(selector, "id", each.id);
    set_unless_empty(selector, "owner", each.owner);
    set_unless_empty(selector, "constraint", each.constraint);
    selectors.emplace_back(classad::value(std::move(selector)));
  }
  body.set("select", classad::value(std::move(selectors)));
  const auto reply = call(post_of(std::move(path), to_json(body)), repeat::never);
  action_outcome outcome{{}, missing_in(reply)};
  for (const auto& each : nested_ads(reply, "results")) {
    outcome.results.push_back({required_integer(each, "matched"), required_integer(each, "changed"),
                               required_integer(each, "denied"), each.integer("moving").value_or(0)});
  }
  if (outcome.results.size() != select.size()) refuse_reply("a result for each selector");
  return outcome;
}

access_token client::token(std::optional<std::int64_t> lifetime_seconds) {
  classad::ad body;
  if (lifetime_seconds) body.set("lifetime", *lifetime_seconds);
  const auto reply = call(post_of("/v1/tokens", to_json(body)), repeat::while_node_lives);
  return {required_string(reply, "token"), required_integer(reply, "expires"), required_string(reply, "url")};
}

classad::ad client::post(std::string path, const classad::ad& body) {
  return request(post_of(std::move(path), to_json(body)));
}

void client::stop() {
  call(post_of("/v1/node/stop"), repeat::never);
}

event_feed client::follow(std::int64_t seq) {
  return {where_.place(), seq, where_.patience, where_.server};
}

classad::ad client::call(const net::request& message, repeat policy) {
  return body_of(exchange(message, policy));
}

net::response client::exchange(const net::request& message, repeat policy) {
  using clock = std::chrono::steady_clock;
  std::optional<clock::time_point> give_up;
  // Counted from the first failure, since a stalled node may take any time over one request.
  const auto may_wait = [&] {
    if (!give_up) give_up = clock::now() + where_.patience;
    return clock::now() < *give_up;
  };
  bool may_have_acted = false;
  std::string earlier_cause;
  for (auto pause = std::chrono::milliseconds(10);; pause = std::min(2 * pause, decltype(pause)(500))) {
    std::optional<net::response> answer;
    try {
      answer = send(message, !was_answered_ || may_have_acted);
    } catch (const net::connection_broke& error) {
      may_have_acted = policy != repeat::while_node_lives;
      if (policy == repeat::never || !may_wait()) {
        if (may_have_acted) report_unknown_outcome(error.what());
        throw input_error(fmt::format("the node went away before it answered ({})", error.what()));
      }
    } catch (const input_error&) {  // There is no node.
      if (!may_have_acted) throw;
      if (!may_wait()) report_unknown_outcome("it has not come back");
    }
    if (answer) {
      was_answered_ = true;
      if (answer->status == status_unknown_caller && where_.remote) {
        throw input_error(
            fmt::format("{} refuses the token: {}. Get a new one there with 'troupe token', and "
                        "run 'troupe login' with it.",
                        where_.remote->url(), cause_of(*answer)));
      }
      if (const auto given = answer->headers.find("Troupe-Server-Id"); given != answer->headers.end())
        select(given->second);
      if (answer->status == status_referred && follow_referral(*answer)) continue;
      const bool was_lost = answer->status == status_server_lost;
      may_have_acted = may_have_acted || (was_lost && policy != repeat::while_node_lives);
      const bool is_open = was_lost || answer->status == status_not_committed ||
                           (answer->status == status_server_unreached && may_have_acted);
      // What a failed try has left undone matters more than that the next found no server.
      if (!is_open && answer->status == status_server_unreached && !earlier_cause.empty())
        throw input_error(earlier_cause);
      if (!is_open) return std::move(*answer);
      earlier_cause = cause_of(*answer);
      if ((was_lost && policy == repeat::never) || !may_wait()) {
        if (may_have_acted) report_unknown_outcome(cause_of(*answer));
        throw input_error(cause_of(*answer));
      }
    }
    std::this_thread::sleep_for(pause);
  }
}

/// An execute node refers its clients to a server. One on this machine knows them by its own socket.
bool client::follow_referral(const net::response& answer) {
  const classad::ad referral = classad::parse_json_ad(answer.body);
  endpoint there{.socket = required_string(referral, "socket"), .personal = {}, .patience = where_.patience};
  std::error_code hidden;
  if (where_.remote || there.socket == where_.socket || !std::filesystem::is_socket(there.socket, hidden) ||
      client(there).node().id != required_string(referral, "id")) {
    return false;
  }
  there.own_jobs_only = where_.own_jobs_only;
  where_ = std::move(there);
  http_ = net::http_client(where_.place());
  node_is_stale_ = true;
  return true;
}

net::response client::send(const net::request& message, bool may_start) {
  try {
    if (where_.server.empty() && !where_.own_jobs_only) return http_.send(message);
    net::request directed = message;
    if (!where_.server.empty()) directed.headers.try_emplace("Troupe-Server", where_.server);
    if (where_.own_jobs_only) directed.headers["Troupe-Forward"] = "no";
    return http_.send(directed);
  } catch (const net::nobody_listens& error) {
    if (where_.remote) throw no_node(*where_.remote, error.what());
    if (!may_start || !where_.personal) throw no_node(where_.socket);
  }
  const bool started = start_personal_node(*where_.personal, [this] {
    try {
      http_.send(get_of("/v1/node"));
      return true;
    } catch (const net::nobody_listens&) {
      return false;
    } catch (const net::connection_broke&) {
      return false;
    }
  });
  if (started) announce_personal_node(*where_.personal);
  return send(message, false);
}

void client::visit_pages(const std::string& path, const job_query& query, const ad_visitor& visit) {
  auto message = get_of(path);
  add_parameter(message, "ids", query.ids);
  add_parameter(message, "owners", query.owners);
  add_parameter(message, "constraint", query.constraint);
  add_parameter(message, "projection", query.projection);
  std::int64_t left = query.limit.value_or(std::numeric_limits<std::int64_t>::max());
  std::set<std::string> missing;
  for (std::int64_t page = small_page; left > 0; page = query.projection.empty() ? small_page : large_page) {
    message.query["limit"] = std::to_string(std::min(page, left));
    const auto reply = call(message, repeat::while_node_lives);
    for (const auto& job : nested_ads(reply, "jobs")) {
      if (!visit(job) || --left == 0) return;
    }
    for (std::string& cause : missing_in(reply)) missing.insert(std::move(cause));
    const auto next = reply.evaluate("next");
    if (next.is_undefined()) break;
    message.query["after"] = next.as_string().value_or(to_string(next));
  }
  if (!missing.empty())
    throw listing_incomplete(
        fmt::format("some of the jobs may be out of reach: {}", fmt::join(missing, "; ")));
}

}  // namespace troupe::cli
