#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "actors/gateway/backstage.hpp"
#include "actors/protocol/forward_messages.hpp"
#include "net/server.hpp"

namespace troupe::actors::gateway {

/// To the gateway's actor: something for the gateway that forwarded a request.
struct to_origin {
  requester origin;
  message content;
};

/// A WebSocket whose client is at another gateway. Its callbacks come on the actor's thread.
class tunnel_socket : public net::websocket, public std::enable_shared_from_this<tunnel_socket> {
public:
  tunnel_socket(std::shared_ptr<backstage> stage, requester origin, std::function<void()> closed)
      : stage_(std::move(stage)), origin_(std::move(origin)) {
    due_.closed = std::move(closed);
  }

  void send(std::vector<std::string> texts, std::function<void()> written) override;
  void receive(std::function<void(std::string)> taken) override;
  void pause(std::chrono::milliseconds length, std::function<void()> over) override;
  void close() override;

  void take(socket_news news);

private:
  /// They hold their callers, which hold the socket, so closing must drop them.
  struct callbacks {
    std::deque<std::function<void()>> written;
    std::function<void(std::string)> taken;
    std::function<void()> over;
    std::function<void()> closed;
  };

  std::shared_ptr<backstage> stage_;
  requester origin_;
  std::mutex mutex_;
  callbacks due_;
  bool is_closed_ = false;
};

}  // namespace troupe::actors::gateway
