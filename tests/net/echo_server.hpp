#pragma once

#include <future>

#include "net/client.hpp"
#include "net/server.hpp"
#include "tests/net/channel.hpp"
#include "tests/net/raw_client.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::testing {

/// Refuses /private, hands /later and upgrades to the test, and answers the rest with their own bodies.
struct echo_server {
  echo_server() { start(); }

  void start() {
    subject.reset();
    subject.emplace(options);
    subject->start(
        {[](const net::request& head, const net::peer& from) -> std::variant<std::string, net::response> {
           if (head.path == "/private") return net::error_response(401, "who?");
           if (head.headers.contains("User")) return head.headers.at("User");
           return from.uid ? std::to_string(*from.uid) : "tcp";
         },
         [this](net::call call) {
           if (call.message.path == "/later" || call.wants_websocket) return calls.push(std::move(call));
           call.reply->respond({200, call.caller + ':' + call.message.body + '.'});
         }});
  }

  raw_client dial() const { return raw_client(subject->port()); }

  std::future<net::response> send_later(const net::request& message) const {
    return std::async(std::launch::async,
                      [socket = options.socket, message] { return net::http_client(socket).send(message); });
  }

  std::pair<net::websocket_reader, std::shared_ptr<net::websocket>> open_websocket() {
    auto opening = std::async(std::launch::async, [this] {
      return net::websocket_reader::open(options.socket, {.path = "/feed"});
    });
    auto socket = calls.pop().reply->upgrade([this] { notes.push("closed"); });
    return {std::get<net::websocket_reader>(opening.get()), socket};
  }

  scratch_folder folder;
  net::server_options options{
      .socket = folder / "test.sock", .max_header_bytes = 100'000, .max_body_bytes = 20'000'000};
  std::string me = std::to_string(::geteuid());
  channel<net::call> calls;
  channel<std::string> notes;
  std::optional<net::server> subject;
};

}  // namespace troupe::testing
