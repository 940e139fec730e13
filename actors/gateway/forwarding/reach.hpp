#pragma once

#include <functional>
#include <string>
#include <vector>

#include "actors/gateway/conversation.hpp"
#include "actors/gateway/forwarding/errands.hpp"

// How a request reaches other servers. An answer has the status 502 if the server never got the request, and
// 504 if it may have acted on it.
namespace troupe::actors::gateway {

/// Selects the server. In an answer, it names the one that was selected or given.
inline constexpr const char* server_header = "Troupe-Server";
/// With the value "no", ids mean only the jobs of the server that is asked.
inline constexpr const char* forward_header = "Troupe-Forward";

/// Whether the node has or can have links to others.
bool is_in_pool(const node_facts& facts);
/// A server with neither SCHEDD_INDEX nor SEQUENTIAL_JOB_IDS shares its ids with no other.
bool is_alone(const backstage& stage);
bool asks_for_own_jobs(conversation& talk);
/// Whether the jobs that the request names by id are to be sought at other servers too.
bool follows_ids(conversation& talk);

/// Whether other servers believe what this node says of its clients. The manager could certify itself as a
/// SCHEDD, so to doubt it would protect nothing.
bool may_vouch(const node_facts& facts);

pool_server own_server(const conversation& talk);

/// In the order of their names, with this node's among them.
void with_servers(conversation& talk, std::function<void(conversation&, servers_found&)> next);
inline constexpr const char* manager_is_away =
    "the manager does not answer, so the pool may have other queue servers";

/// The server that a user means: by its name or its node's id, or else by the part before or after the @. Of
/// several on one host, this node's is meant. If there is none, or no single one, that is the reply.
void with_server_named(conversation& talk, std::string wanted,
                       std::function<void(conversation&, const pool_server&)> next);

/// `next` gets null, and the cause, if the server does not answer.
void probe(conversation& talk, const pool_server& server,
           std::function<void(conversation&, const gateway_alive*, const std::string& cause)> next);

/// Lets another server answer the request, or tells the client to go there if this node may not vouch.
void pass_on(conversation& talk, const pool_server& server, bool names_it_in_answer);

struct server_call {
  pool_server to;
  net::request request;
};

/// Puts all the requests at once, as the caller's and about each server's own jobs. This node's may be among
/// them.
void ask_servers(conversation& talk, std::vector<server_call> calls,
                 std::function<void(conversation&, std::vector<net::response>&)> next);

/// The text in an answer that is an error.
std::string error_in(const net::response& answer);

}  // namespace troupe::actors::gateway
