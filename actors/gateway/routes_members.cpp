// Invitations, nodes and tokens.

#include <fmt/format.h>

#include "actors/gateway/requests.hpp"
#include "actors/gateway/routes.hpp"
#include "actors/protocol/member_messages.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

using net::json_string;

constexpr std::int64_t seconds_in_a_day = std::int64_t{24} * 60 * 60;

std::string demand_text(const json_object& body, const char* key) {
  if (auto text = body.text(key)) return std::move(*text);
  throw input_error(fmt::format("\"{}\" is missing", key));
}

/// Only the manager's own gateway speaks for the pool's admins, so no other node can invite or revoke.
template <void (*Follow)(conversation&, const json_object&)>
void for_admins(conversation& talk) {
  if (!talk.by().admin) return talk.reply(net::error_response(403, "only an admin may invite or revoke"));
  Follow(talk, json_object::parse(talk.request().body));
}

void post_invitation(conversation& talk, const json_object& body) {
  body.allow_only({"roles", "uses", "lifetime", "uid_domain", "filesystem_domain", "network"});
  make_invitation order{talk.by(),
                        demand_text(body, "roles"),
                        body.integer("uses", 1, 1'000'000).value_or(1),
                        body.integer("lifetime", 1, 3650 * seconds_in_a_day).value_or(seconds_in_a_day),
                        body.text("uid_domain").value_or(""),
                        body.text("filesystem_domain").value_or(""),
                        body.text("network").value_or("")};
  talk.ask<invitation_made>(
      names::registry, std::move(order), [](conversation& resumed, const invitation_made& made) {
        resumed.reply(
            {201, fmt::format("{{\"code\":{},\"expires\":{}}}\n", json_string(made.code), made.expires)});
      });
}

void post_cancellation(conversation& talk, const json_object& body) {
  body.allow_only({"code"});
  talk.ask<invitation_cancelled>(names::registry, cancel_invitation{talk.by(), demand_text(body, "code")},
                                 [](conversation& resumed, const invitation_cancelled&) {
                                   resumed.reply({200, "{}\n"});
                                 });
}

void post_node_revocation(conversation& talk, const json_object& body) {
  body.allow_only({"node"});
  talk.ask<node_revoked>(names::registry, revoke_node{talk.by(), demand_text(body, "node")},
                         [](conversation& resumed, const node_revoked& done) {
                           resumed.reply({200, fmt::format("{{\"id\":{},\"name\":{}}}\n",
                                                           json_string(done.id), json_string(done.name))});
                         });
}

/// Unknown keys pass, and missing ones are the registry's to refuse, so that another release hears of its
/// version.
void post_join(conversation& talk) {
  const auto body = json_object::parse(talk.request().body);
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  join_pool joiner{body.integer("protocol", 0, most).value_or(0),
                   body.text("version").value_or(""),
                   body.text("secret").value_or(""),
                   body.text("public_key").value_or(""),
                   body.text("name").value_or(""),
                   body.integer("time", 0, most).value_or(0),
                   talk.call().from.address};
  talk.ask<join_granted>(
      names::registry, std::move(joiner), [](conversation& resumed, const join_granted& grant) {
        std::vector<std::string> settings;
        for (const auto& [knob, value] : grant.settings)
          settings.push_back(json_string(knob) + ':' + json_string(value));
        resumed.reply(
            {201, fmt::format(R"({{"certificate":{},"settings":{{{}}},"revoked":"{}","address":"{}"}})"
                              "\n",
                              json_string(grant.certificate), fmt::join(settings, ","),
                              fmt::join(grant.revoked, " "), resumed.call().from.address)});
      });
}

void get_nodes(conversation& talk) {
  talk.ask<node_list>(
      talk.stage()->facts().registry, list_nodes{}, [](conversation& resumed, const node_list& all) {
        std::vector<std::string> rows;
        rows.reserve(all.nodes.size());
        for (const listed_node& node : all.nodes) {
          rows.push_back(
              fmt::format(R"({{"id":{},"name":{},"roles":{},"network":{},"address":{},"version":{},)"
                          R"("health":{},"last_seen":{},"expires":{}}})",
                          json_string(node.id), json_string(node.name), json_string(node.roles),
                          json_string(node.network), json_string(node.address), json_string(node.version),
                          json_string(node.health), node.last_seen, node.expires));
        }
        resumed.reply({200, fmt::format("{{\"nodes\":[{}]}}\n", fmt::join(rows, ","))});
      });
}

void post_token(conversation& talk) {
  // Otherwise a stolen token could renew itself for ever.
  if (!talk.call().from.uid)
    return talk.reply(net::error_response(403, "tokens are issued on the Unix socket only"));
  const backstage& stage = *talk.stage();
  auto lifetime = read_token_lifetime(talk.request().body);
  if (const auto most = stage.configured().integer("SEC_ISSUED_TOKEN_EXPIRATION"); most > 0)
    lifetime = std::min(lifetime, std::chrono::seconds(most));
  const auto now = std::chrono::system_clock::now();
  const std::string token = stage.rules().tokens().issue(talk.by().user, now, lifetime);
  const net::token_claims claims = stage.rules().tokens().verify(token, now);
  talk.reply({201, fmt::format(R"({{"token":"{}","id":"{}","expires":{},"url":{}}})"
                               "\n",
                               token, claims.id, claims.expires, json_string(stage.url()))});
}

bool is_theirs(const caller& by, const net::token_claims& token) {
  return by.admin || token.subject == by.user;
}

void get_tokens(conversation& talk) {
  std::vector<std::string> rows;
  for (const net::token_claims& each :
       talk.stage()->rules().tokens().list(std::chrono::system_clock::now())) {
    if (!is_theirs(talk.by(), each)) continue;
    rows.push_back(fmt::format(R"({{"id":"{}","user":{},"expires":{}}})", each.id, json_string(each.subject),
                               each.expires));
  }
  talk.reply({200, fmt::format("{{\"tokens\":[{}]}}\n", fmt::join(rows, ","))});
}

void post_token_revocation(conversation& talk) {
  const auto body = json_object::parse(talk.request().body);
  body.allow_only({"token", "user"});
  if (body.has("token") == body.has("user")) throw input_error(R"(give either "token" or "user")");
  const auto user = body.text("user");
  if (user && user != talk.by().user && !talk.by().admin)
    return talk.reply(net::error_response(403, "only an admin may revoke another user's tokens"));

  token_book& book = talk.stage()->rules().tokens();
  const auto now = std::chrono::system_clock::now();
  std::string id = body.text("token").value_or("");
  if (id.find('.') != std::string::npos) id = book.verify(id, now).id;
  const std::size_t count = book.revoke(
      [&](const net::token_claims& each) {
        return is_theirs(talk.by(), each) && (each.id == id || each.subject == user);
      },
      now);
  if (count == 0 && !user)
    return talk.reply(net::error_response(404, "you have no such token; 'troupe token --list' shows them"));
  talk.reply({200, fmt::format("{{\"revoked\":{}}}\n", count)});
}

}  // namespace

std::vector<route> member_routes() {
  return {
      {"POST", "/v1/invitations", for_admins<post_invitation>},
      {"POST", "/v1/invitations/cancel", for_admins<post_cancellation>},
      {"POST", join_path, post_join, {}, need::joining},
      {"GET", "/v1/nodes", get_nodes},
      {"POST", "/v1/nodes/revoke", for_admins<post_node_revocation>},
      {"POST", "/v1/tokens", post_token, {}, need::acquaintance},
      {"GET", "/v1/tokens", get_tokens, {}, need::acquaintance},
      {"POST", "/v1/tokens/revoke", post_token_revocation, {}, need::acquaintance},
  };
}

}  // namespace troupe::actors::gateway
