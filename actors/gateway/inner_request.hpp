#pragma once

#include <functional>
#include <memory>

#include "actors/gateway/conversation.hpp"

namespace troupe::actors::gateway {

/// Makes requests for the client of a WebSocket, with the rights and the checks of the same over HTTP.
class inner_client {
public:
  explicit inner_client(const conversation& upgraded) : upgraded_(upgraded.shared_from_this()) {}

  backstage& stage() const { return *upgraded_->stage(); }

  /// `answered` comes on a worker, and must not throw. The route must answer in one piece.
  void send(net::request request, std::function<void(net::response)> answered) const;

private:
  std::shared_ptr<const conversation> upgraded_;
};

}  // namespace troupe::actors::gateway
