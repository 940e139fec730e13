#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/client/event_feed.hpp"
#include "cli/client/personal_node.hpp"
#include "net/client.hpp"
#include "runtime/classad/ad.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli {

/// Where a node's gateway is, and what to do when it does not answer.
struct endpoint {
  std::filesystem::path socket;
  /// Started if nobody listens at the first request.
  std::optional<personal_node> personal;
  /// How long a request that is safe to repeat is repeated, from its first failure.
  std::chrono::milliseconds patience = std::chrono::seconds(30);
  /// The queue server that the gateway is to ask, sent as the header Troupe-Server. Empty leaves it the
  /// choice.
  std::string server = {};
  /// After `troupe login`, this stands in for `socket`.
  std::optional<net::remote_server> remote = {};
  /// Ids then mean only that server's jobs, and are not sought at the others.
  bool own_jobs_only = false;

  net::server_place place() const { return remote ? net::server_place(*remote) : socket; }
};

/// Nobody listens at the socket, so nothing was sent. The message says how to start a node.
class no_node : public input_error {
public:
  explicit no_node(const std::filesystem::path& socket);
  no_node(const net::remote_server& server, std::string_view cause);
};

/// A listing by id has ended without the jobs that some server may have. The others' have been visited.
class listing_incomplete : public input_error {
public:
  using input_error::input_error;
};

struct queue_server {
  std::string name;
  /// Its node's, which selects it as its name does.
  std::string id;
};

struct server_roll {
  /// Also those that are down.
  std::vector<queue_server> servers;
  /// Otherwise the manager does not answer, and there may be more.
  bool is_complete = true;
};

struct node_info {
  std::string name;
  /// `<ip:port>`
  std::string address;
  std::string version;
  /// 0 through a login or for a selected server, where the number would name some other process.
  std::int64_t pid = 0;
  bool personal = false;
  std::int64_t gateway_port = 0;
  /// The caller, as the node knows them.
  std::string user;
  /// Of the newest event.
  std::int64_t seq = 0;
  /// As the node knows it, perhaps from its invitation.
  std::string collector_host = {};
  std::string id = {};
  bool has_queue = true;
};

struct submit_receipt {
  std::int64_t cluster = 0;
  std::int64_t count = 0;
  std::vector<std::string> warnings;
};

struct job_query {
  /// "C" or "C.P". A job must have one of the ids or one of the owners, unless both lists are empty.
  std::vector<std::string> ids;
  std::vector<std::string> owners;
  /// In the new syntax. Empty means true.
  std::string constraint;
  /// Empty means every attribute.
  std::vector<std::string> projection;
  /// The most jobs to visit.
  std::optional<std::int64_t> limit;
};

/// Returns whether it wants more.
using ad_visitor = std::function<bool(const classad::ad&)>;

struct job_counts {
  std::int64_t idle = 0;
  std::int64_t running = 0;
  std::int64_t removed = 0;
  std::int64_t completed = 0;
  std::int64_t held = 0;

  std::int64_t total() const { return idle + running + removed + completed + held; }
};

struct queue_totals {
  job_counts all;
  job_counts mine;
};

/// The jobs that fit each part that is not empty. With no part, all that the caller may change.
struct job_selector {
  std::string id;
  std::string owner;
  std::string constraint;
};

struct job_action {
  /// "hold", "release", "remove", "force_remove", "edit" or "adjust_priority".
  std::string verb;
  std::vector<job_selector> select;
  std::string reason;
  std::optional<std::int64_t> subcode;
  /// For "edit".
  classad::ad attributes;
  /// For "adjust_priority".
  std::optional<std::int64_t> by;
};

struct action_result {
  std::int64_t matched = 0;
  std::int64_t changed = 0;
  std::int64_t denied = 0;
  /// Not among the matched: they are on their way to another server.
  std::int64_t moving = 0;

  std::int64_t in_wrong_state() const { return matched - changed - denied; }

  action_result& operator+=(const action_result& more) {
    return *this = {matched + more.matched, changed + more.changed, denied + more.denied,
                    moving + more.moving};
  }
};

struct action_outcome {
  /// One for each selector.
  std::vector<action_result> results;
  /// What is wrong with each server that may have more of the jobs.
  std::vector<std::string> missing = {};
};

struct access_token {
  std::string token;
  std::int64_t expires = 0;
  std::string url;
};

/// The gateway's API, over its Unix socket or through a login. Calls block for as long as the node lives, and
/// throw input_error with the node's cause when it refuses. `connect` in destination.hpp makes one from the
/// configuration.
class client {
public:
  explicit client(endpoint where);

  const endpoint& where() const { return where_; }

  /// Asked once, then remembered, unless `fresh`.
  const node_info& node(bool fresh = false);

  /// The node of the queue server that this client uses from now on. If it is at a node without one, it is
  /// given one. `node` then tells of the same.
  const node_info& server();
  /// Uses the server of that name or id from now on.
  void select(std::string server);
  /// Uses the server that has that job or cluster from now on, if any has.
  void turn_to(const std::string& id);
  server_roll servers();

  /// An id for a description that uses $(Cluster).
  std::int64_t reserve_cluster();

  /// Queues one cluster, exactly once even if the connection breaks on the way. `jobs` are in ProcId order,
  /// and only their own attributes are sent. If the outcome stays unknown, the error says so.
  submit_receipt submit(const classad::ad& cluster_ad, std::span<const classad::ad> jobs,
                        std::optional<std::int64_t> reserved_cluster = {});

  /// In id order. These two throw listing_incomplete.
  void queue(const job_query& query, const ad_visitor& visit);
  /// Newest first.
  void history(const job_query& query, const ad_visitor& visit);

  queue_totals totals();

  /// `type` is "machine", "schedd" or "submitter".
  std::vector<classad::ad> machines(const std::string& constraint = "",
                                    const std::vector<std::string>& projection = {},
                                    const std::string& type = "machine");

  /// A result for each selector. Throws if a server that may have some of the jobs is missing; `attempt` does
  /// not.
  std::vector<action_result> act(const job_action& action);
  action_outcome attempt(const job_action& action);

  /// Jobs that are running count as matched, but not as changed.
  action_outcome move(const std::vector<job_selector>& select, const std::string& to);

  access_token token(std::optional<std::int64_t> lifetime_seconds = {});

  /// Returns once the node has agreed; its process ends later.
  void stop();

  /// The events after `seq`. To miss nothing, take `node(true).seq`, then query, then follow from it.
  event_feed follow(std::int64_t seq);

  /// Any other route. A GET is repeated if the connection breaks. Returns the reply's object.
  classad::ad request(const net::request& message) {
    return call(message, message.method == "GET" ? repeat::while_node_lives : repeat::never);
  }

  /// For a request that is safe to repeat. Returns the answer whatever its status and type.
  net::response fetch(const net::request& message) { return exchange(message, repeat::while_node_lives); }

  classad::ad post(std::string path, const classad::ad& body);

private:
  enum class repeat : std::uint8_t {
    /// Acting twice would differ from acting once.
    never,
    /// It changes nothing that matters.
    while_node_lives,
    /// It carries an idempotency key, and only the node can tell whether it has acted.
    until_known,
  };

  classad::ad call(const net::request& message, repeat policy);
  net::response exchange(const net::request& message, repeat policy);
  net::response send(const net::request& message, bool may_start);
  bool follow_referral(const net::response& answer);
  action_outcome post_order(std::string path, const std::vector<job_selector>& select, classad::ad body);
  void visit_pages(const std::string& path, const job_query& query, const ad_visitor& visit);

  endpoint where_;
  net::http_client http_;
  bool was_answered_ = false;
  std::optional<node_info> node_;
  bool node_is_stale_ = false;
};

}  // namespace troupe::cli
