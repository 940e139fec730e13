#pragma once

#include <msgpack.hpp>
#include <optional>
#include <string>

#include "runtime/system/file.hpp"

// The node asks the launcher for a helper with one packet, which carries the helper's end of a new
// connection.
namespace troupe::process {

/// A helper has a user's rights, so the node ends one that sends a larger message.
inline constexpr std::size_t largest_reply_bytes = std::size_t{4} << 20;

struct launch_request {
  bool is_keeper = false;
  std::string account;
  std::string execute_folder;
  /// In place of all that, and without a socket: end once the last helper has.
  bool retire = false;
  MSGPACK_DEFINE_MAP(is_keeper, account, execute_folder, retire)
};

/// Does not wait. Returns 0 or the errno.
int send_launch(int control, const launch_request& request, int socket);

struct received_launch {
  launch_request request;
  /// Not open if the launcher had no descriptor to spare.
  descriptor socket;
};

/// Nothing when the node has gone.
std::optional<received_launch> receive_launch(int control);

}  // namespace troupe::process
