#pragma once

// Only net/ includes this.

#include "net/openssl.hpp"
#include "net/remote_server.hpp"
#include "runtime/system/file.hpp"

namespace troupe::net {

struct dialled {
  descriptor socket;
  /// Null for plain HTTP.
  session_handle session;
};

/// Blocks until the server has proved its name. Throws nobody_listens, or input_error if it is not trusted.
dialled dial(const remote_server& server);

}  // namespace troupe::net
