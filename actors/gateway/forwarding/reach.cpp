#include "actors/gateway/forwarding/reach.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "actors/gateway/forwarding/inbound_desk.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/routes.hpp"
#include "actors/protocol/node_identity.hpp"
#include "net/interfaces.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

voucher vouch_for(const conversation& talk) {
  if (talk.vouched()) return *talk.vouched();
  const net::peer& from = talk.call().from;
  const std::string contact = talk.stage()->facts().address;
  const bool is_here = from.uid || net::is_loopback(from.address);
  return {talk.by().user, talk.stage()->configured().string("UID_DOMAIN"),
          is_here ? contact.substr(1, contact.find(':') - 1) : from.address, !from.uid};
}

forwarded_request pack_request(const conversation& talk, net::request request, bool wants_websocket) {
  for (const char* own : {"Authorization", "Cookie", server_header}) request.headers.erase(own);
  return {vouch_for(talk),
          std::move(request.method),
          std::move(request.path),
          {request.query.begin(), request.query.end()},
          {request.headers.begin(), request.headers.end()},
          std::move(request.body),
          wants_websocket};
}

net::response response_in(const message& answer) {
  if (auto* reply = answer.get<forwarded_reply>())
    return {reply->status, std::move(reply->body), {reply->headers.begin(), reply->headers.end()}};
  if (const auto* failed = answer.get<errand_failed>())
    return net::error_response(failed->was_sent ? 504 : 502, failed->cause);
  if (auto* own = answer.get<net::response>()) return std::move(*own);
  return refusal_reply(*answer.get<refusal>());
}

/// Takes this node's own answer to one of `ask_servers`' calls.
class slot_responder : public net::responder {
public:
  explicit slot_responder(answer_slot slot) : slot_(std::move(slot)) {}

  void respond(net::response answer, std::function<void()> sent) override {
    slot_.fill(std::move(answer));
    if (sent) sent();
  }
  std::shared_ptr<net::websocket> upgrade(std::function<void()>) override {
    throw std::logic_error("no WebSocket was asked for");
  }

private:
  answer_slot slot_;
};

void refer_to(conversation& talk, const pool_server& server) {
  probe(talk, server, [server](conversation& self, const gateway_alive* found, const std::string& cause) {
    if (!found) return self.reply(net::error_response(502, cause));
    const std::string advice = fmt::format(
        "this node lacks the role SCHEDD, so no queue server takes its word for who you are. Use {}: on its "
        "machine, or from here after 'troupe login {}'",
        server.name, found->url);
    self.reply({421, to_json(classad::ad{{"error", advice},
                                         {"server", server.name},
                                         {"id", server.node},
                                         {"url", found->url},
                                         {"socket", found->socket}}) +
                         '\n'});
  });
}

socket_terms terms_for(conversation& talk) {
  if (!talk.call().wants_websocket) return {};
  return {[self = talk.shared_from_this()](std::function<void()> closed) {
            return self->upgrade(std::move(closed));
          },
          [stage = talk.stage(), token = talk.call().caller] {
            return token.empty() || stage->rules().tokens().holder(token, std::chrono::system_clock::now());
          }};
}

std::string names_of(const std::vector<pool_server>& servers) {
  std::string text;
  for (const pool_server& each : servers) text += (text.empty() ? "" : ", ") + each.name;
  return text;
}

std::optional<pool_server> server_named(std::string_view wanted, const std::vector<pool_server>& servers,
                                        const std::string& own_node) {
  const auto host_of = [](std::string_view name) { return name.substr(name.find('@') + 1); };
  const auto cut = [](std::string_view text, char at) { return text.substr(0, text.find(at)); };
  const std::function<bool(const pool_server&)> readings[] = {
      [&](const pool_server& each) { return iequals(wanted, each.name) || wanted == each.node; },
      [&](const pool_server& each) { return iequals(wanted, cut(each.name, '@')); },
      [&](const pool_server& each) {
        return iequals(wanted, host_of(each.name)) || iequals(wanted, cut(host_of(each.name), '.'));
      }};
  for (const auto& fits : readings) {
    std::vector<pool_server> fitting;
    std::ranges::copy_if(servers, std::back_inserter(fitting), fits);
    const auto own = std::ranges::find(fitting, own_node, &pool_server::node);
    if (own != fitting.end()) return *own;
    if (fitting.size() == 1) return fitting.front();
    if (!fitting.empty())
      throw input_error(
          fmt::format("\"{}\" may mean any of the queue servers {}", wanted, names_of(fitting)));
  }
  return std::nullopt;
}

/// The client takes the answer for this node's, so it must not be able to act in a browser or break the head.
net::response made_safe(net::response passed) {
  if (passed.status < 200 || passed.status > 599) return net::error_response(504, "the answer is damaged");
  net::header_map headers{{"Content-Security-Policy", "sandbox"}, {"X-Content-Type-Options", "nosniff"}};
  for (const auto& [name, value] : passed.headers) {
    if (!iequals(name, "Set-Cookie")) headers.emplace(one_line(name), one_line(value));
  }
  passed.headers = std::move(headers);
  return passed;
}

}  // namespace

bool is_in_pool(const node_facts& facts) {
  return !facts.id.empty() && facts.id != lone_node;
}

bool is_alone(const backstage& stage) {
  const node_facts facts = stage.facts();
  if (!is_in_pool(facts)) return true;
  const config::settings knobs = stage.configured().for_subsystem("SCHEDD");
  return facts.roles.contains(role::schedd) && knobs.string("SCHEDD_INDEX").empty() &&
         !knobs.boolean("SEQUENTIAL_JOB_IDS");
}

bool asks_for_own_jobs(conversation& talk) {
  const auto found = talk.request().headers.find(forward_header);
  if (found == talk.request().headers.end()) return false;
  if (!iequals(found->second, "no")) throw input_error(R"(the header Troupe-Forward takes only "no")");
  return true;
}

bool follows_ids(conversation& talk) {
  return !asks_for_own_jobs(talk) && !is_alone(*talk.stage());
}

bool may_vouch(const node_facts& facts) {
  return facts.roles.overlaps({role::schedd, role::registry});
}

pool_server own_server(const conversation& talk) {
  node_facts facts = talk.stage()->facts();
  return {std::move(facts.id), std::move(facts.name)};
}

void with_servers(conversation& talk, std::function<void(conversation&, servers_found&)> next) {
  const auto finish = [next = std::move(next)](conversation& self, const message& answer) {
    servers_found& found = *answer.get<servers_found>();
    std::vector<pool_server>& servers = found.servers;
    found.is_complete = found.is_complete || is_alone(*self.stage());
    if (self.stage()->facts().roles.contains(role::schedd)) {
      const pool_server own = own_server(self);
      std::erase_if(servers, [&](const pool_server& each) { return each.node == own.node; });
      servers.insert(std::ranges::lower_bound(servers, own.name, {}, &pool_server::name), own);
    }
    next(self, found);
  };
  if (!is_in_pool(talk.stage()->facts())) return finish(talk, servers_found{});
  talk.stage()->tell_actor(find_servers{talk.resume_with(finish)});
}

void with_server_named(conversation& talk, std::string wanted,
                       std::function<void(conversation&, const pool_server&)> next) {
  with_servers(talk, [wanted = std::move(wanted), next = std::move(next)](conversation& self,
                                                                          const servers_found& found) {
    if (const auto named = server_named(wanted, found.servers, own_server(self).node))
      return next(self, *named);
    if (!found.is_complete) return self.reply(net::error_response(502, manager_is_away));
    throw input_error(fmt::format("there is no such queue server as \"{:.200}\". The pool has {}", wanted,
                                  found.servers.empty() ? "none" : names_of(found.servers)));
  });
}

void probe(conversation& talk, const pool_server& server,
           std::function<void(conversation&, const gateway_alive*, const std::string& cause)> next) {
  talk.stage()->tell_actor(
      errand{server, std::nullopt,
             talk.resume_with([next = std::move(next)](conversation& self, const message& answer) {
               const auto* failed = answer.get<errand_failed>();
               next(self, answer.get<gateway_alive>(), failed ? failed->cause : "");
             })});
}

void pass_on(conversation& talk, const pool_server& server, bool names_it_in_answer) {
  if (!may_vouch(talk.stage()->facts())) return refer_to(talk, server);
  if (talk.request().body.size() > most_forwarded_bytes) {
    return talk.reply(net::error_response(
        413, fmt::format("a request of more than {} MiB cannot pass between servers; send it to {} itself",
                         most_forwarded_bytes >> 20, server.name)));
  }
  const auto answer_client = [server, names_it_in_answer](conversation& self, const message& answer) {
    net::response reply = response_in(answer);
    if (reply.status == 101 && self.call().wants_websocket) return;
    reply = made_safe(std::move(reply));
    if (names_it_in_answer) {
      reply.headers[server_header] = one_line(server.name);
      reply.headers["Troupe-Server-Id"] = server.node;
    }
    self.reply(std::move(reply));
  };
  auto request = pack_request(talk, std::exchange(talk.request(), {}), talk.call().wants_websocket);
  talk.stage()->tell_actor(
      errand{server, std::move(request), talk.resume_with(answer_client), terms_for(talk)});
}

void ask_servers(conversation& talk, std::vector<server_call> calls,
                 std::function<void(conversation&, std::vector<net::response>&)> next) {
  struct roll {
    std::vector<net::response> answers;
    std::atomic<std::size_t> left;
    std::function<void(conversation&, std::vector<net::response>&)> next;
  };
  const auto taken = std::make_shared<roll>();
  taken->answers.resize(calls.size());
  taken->left = calls.size();
  taken->next = std::move(next);
  if (calls.empty()) return taken->next(talk, taken->answers);
  const std::string own_node = own_server(talk).node;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    answer_slot slot([self = talk.shared_from_this(), taken, i](const message& answer) {
      taken->answers[i] = response_in(answer);
      if (--taken->left > 0) return;
      std::size_t bytes = 0;
      for (const net::response& each : taken->answers) bytes += each.body.size();
      self->then(lane_for_json(bytes),
                 [taken](conversation& resumed) { taken->next(resumed, taken->answers); });
    });
    auto& [to, request] = calls[i];
    request.headers[forward_header] = "no";
    if (to.node == own_node) {
      talk.offshoot(std::move(request), std::make_shared<slot_responder>(std::move(slot)))
          ->begin(follow_route);
    } else {
      talk.stage()->tell_actor(errand{to, pack_request(talk, std::move(request), false), std::move(slot)});
    }
  }
}

std::string error_in(const net::response& answer) {
  return json_object::parse(answer.body).text("error").value_or(fmt::format("status {}", answer.status));
}

}  // namespace troupe::actors::gateway
