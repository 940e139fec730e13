#include "cli/client/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <thread>

#include "cli/client/reply.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

// The first page is small, so that `| head` and early stops are quick. Whole ads weigh kilobytes each.
constexpr std::int64_t small_page = 2'000;
constexpr std::int64_t large_page = 20'000;

constexpr int status_unknown_caller = 401;
constexpr int status_not_committed = 503;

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
  if (node_ && !fresh) return *node_;
  const auto reply = call(get_of("/v1/node"), repeat::while_node_lives);
  return node_.emplace(node_info{.name = required_string(reply, "name"),
                                 .address = required_string(reply, "address"),
                                 .version = required_string(reply, "version"),
                                 .pid = where_.remote ? 0 : required_integer(reply, "pid"),
                                 .personal = reply.boolean("personal").value_or(false),
                                 .gateway_port = required_integer(reply, "gateway_port"),
                                 .user = required_string(reply, "user"),
                                 .seq = required_integer(reply, "seq"),
                                 .collector_host = reply.string("collector_host").value_or("")});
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
  std::vector<classad::expr> selectors;
  for (const job_selector& each : action.select) {
    classad::ad selector;
    set_unless_empty(selector, "id", each.id);
    set_unless_empty(selector, "owner", each.owner);
    set_unless_empty(selector, "constraint", each.constraint);
    selectors.emplace_back(classad::value(std::move(selector)));
  }
  classad::ad body{{"action", action.verb}, {"select", classad::value(std::move(selectors))}};
  set_unless_empty(body, "reason", action.reason);
  if (action.subcode) body.set("subcode", *action.subcode);
  if (action.by) body.set("by", *action.by);
  if (!action.attributes.empty()) body.set("attributes", classad::value(action.attributes));

  const auto reply = call(post_of("/v1/jobs/actions", to_json(body)), repeat::never);
  std::vector<action_result> results;
  for (const auto& each : nested_ads(reply, "results")) {
    results.push_back({required_integer(each, "matched"), required_integer(each, "changed"),
                       required_integer(each, "denied")});
  }
  if (results.size() != action.select.size()) refuse_reply("a result for each selector");
  return results;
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
      if (answer->status != status_not_committed) return std::move(*answer);
      if (!may_wait()) {
        if (may_have_acted) report_unknown_outcome(cause_of(*answer));
        throw input_error(cause_of(*answer));
      }
    }
    std::this_thread::sleep_for(pause);
  }
}

net::response client::send(const net::request& message, bool may_start) {
  if (!where_.server.empty() && !message.headers.contains("Troupe-Server")) {
    net::request directed = message;
    directed.headers["Troupe-Server"] = where_.server;
    return send(directed, may_start);
  }
  try {
    return http_.send(message);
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
  for (std::int64_t page = small_page; left > 0; page = query.projection.empty() ? small_page : large_page) {
    message.query["limit"] = std::to_string(std::min(page, left));
    const auto reply = call(message, repeat::while_node_lives);
    for (const auto& job : nested_ads(reply, "jobs")) {
      if (!visit(job) || --left == 0) return;
    }
    const auto next = reply.evaluate("next");
    if (next.is_undefined()) return;
    message.query["after"] = next.as_string().value_or(to_string(next));
  }
}

}  // namespace troupe::cli
