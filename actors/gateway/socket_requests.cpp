#include "actors/gateway/socket_requests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "actors/gateway/json_object.hpp"
#include "actors/gateway/parameters.hpp"
#include "net/url.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

bool is_served_on_a_socket(const net::request& request) {
  constexpr std::array<std::string_view, 5> served{"jobs", "submissions", "clusters", "history", "totals"};
  const std::string_view below_job = path_from_segment(request, 3);
  return request.path.starts_with("/v1/") && std::ranges::count(served, path_segment(request, 1)) > 0 &&
         below_job != "output" && !below_job.starts_with("files/");
}

net::request read_socket_request(const json_object& given) {
  given.allow_only({"id", "method", "path", "body", "idempotency_key"});
  if (!given.has("method") || !given.has("path")) throw input_error(R"(a request needs "method" and "path")");
  auto [path, query] = net::parse_target(*given.text("path"));
  net::request request{to_upper(*given.text("method")), std::move(path), std::move(query)};
  if (!is_served_on_a_socket(request))
    throw input_error(fmt::format("{:.200} is not served on this connection; use HTTP", request.path));
  if (const auto body = given.object("body")) request.body = to_json(*body);
  if (auto key = given.text("idempotency_key")) request.headers["Idempotency-Key"] = std::move(*key);
  return request;
}

void do_socket_request(const inner_client& client, const std::string& text,
                       const std::function<void(std::string)>& reply) {
  std::string id = "null";
  const auto reply_as = [reply](const std::string& as, const net::response& answer) {
    reply(fmt::format(R"({{"event":"reply","id":{},"status":{},"body":{}}})", as, answer.status,
                      trim(answer.body)));
  };
  try {
    const classad::ad members = classad::parse_json_ad(text);
    if (const classad::expr* given = members.find("id")) classad::append_json_value(id.erase(), *given);
    client.send(read_socket_request(json_object(members)), std::bind_front(reply_as, id));
  } catch (const input_error& error) {
    reply_as(id, net::error_response(400, error.what()));
  } catch (const std::exception& error) {
    reply_as(id, net::error_response(500, error.what()));
  }
}

}  // namespace

void serve_socket_requests(const inner_client& client, const std::shared_ptr<net::websocket>& socket) {
  const auto reply = [=](std::string text) {
    socket->send({std::move(text)}, [=] { serve_socket_requests(client, socket); });
  };
  socket->receive([=](std::string text) {
    const lane where = lane_for_json(text.size());
    client.stage().run(where, [=, text = std::move(text)] { do_socket_request(client, text, reply); });
  });
}

}  // namespace troupe::actors::gateway
