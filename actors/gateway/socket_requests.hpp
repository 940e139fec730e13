#pragma once

#include <memory>

#include "actors/gateway/inner_request.hpp"

namespace troupe::actors::gateway {

/// Takes each message of the client for a request, and sends the reply before it reads the next.
void serve_socket_requests(const inner_client& client, const std::shared_ptr<net::websocket>& socket);

}  // namespace troupe::actors::gateway
