#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "net/server.hpp"

namespace troupe::testing {

/// A real server on a Unix socket that gives prepared answers and keeps the requests.
class scripted_gateway {
public:
  explicit scripted_gateway(const std::filesystem::path& socket) : server_(options_for(socket)) {
    answer("/v1/node", R"({"name": "ap@lab.example", "address": "<127.0.0.1:9618>", "version": "1", "pid": 7,
                           "personal": false, "gateway_port": 80, "user": "ann", "seq": 4})");
    server_.start({.admit = [](const net::request&, const net::peer&) { return std::string("ann"); },
                   .handle = [this](const net::call& incoming) { handle(incoming); }});
  }

  /// A path's answers are given in order, and its last one again and again.
  void answer(const std::string& path, std::string body, int status = 200) {
    const std::scoped_lock lock(mutex_);
    scripts_[path].push_back({status, std::move(body), {}});
  }

  /// The next WebSocket gets these messages, and then a close.
  void stream(std::vector<std::string> messages) {
    const std::scoped_lock lock(mutex_);
    streams_.push_back(std::move(messages));
  }

  std::vector<net::request> requests(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    return requests_[path];
  }

private:
  static net::server_options options_for(const std::filesystem::path& socket) {
    net::server_options options;
    options.socket = socket;
    return options;
  }

  void handle(const net::call& incoming) {
    const std::scoped_lock lock(mutex_);
    requests_[incoming.message.path].push_back(incoming.message);
    if (incoming.wants_websocket && !streams_.empty()) {
      const auto socket = incoming.reply->upgrade([] {});
      socket->send(std::move(streams_.front()), [] {});
      socket->close();
      streams_.pop_front();
      return;
    }
    auto& script = scripts_[incoming.message.path];
    incoming.reply->respond(script.empty() ? net::error_response(404, "no such route") : script.front());
    if (script.size() > 1) script.pop_front();
  }

  std::mutex mutex_;
  std::map<std::string, std::deque<net::response>> scripts_;
  std::deque<std::vector<std::string>> streams_;
  std::map<std::string, std::vector<net::request>> requests_;
  net::server server_;
};

}  // namespace troupe::testing
