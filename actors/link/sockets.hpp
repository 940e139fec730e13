#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "actors/protocol/actor.hpp"

// All that the link's rules know of the network. A node has TCP on CAF's I/O loop; a scripted test, memory.
namespace troupe::actors::link {

/// Never used twice. Those of sockets count up from 1.
using connection_id = std::uint64_t;

/// Streams of bytes. No call blocks or calls back.
class streams {
public:
  virtual ~streams() = default;

  virtual void write(connection_id connection, std::string_view bytes) = 0;
  /// How much of what was written has not left this node. Nothing leaves before a dial is answered.
  virtual std::size_t backlog(connection_id connection) const = 0;
  /// At once: the backlog is lost.
  virtual void close(connection_id connection) = 0;
};

class sockets : public streams {
public:
  /// Starts to accept connections. `link` gets the three messages below.
  virtual void listen(mailbox link) = 0;
  /// `address` is "host:port". The connection can be written to at once.
  virtual connection_id dial(const std::string& address) = 0;
};

struct socket_accepted {
  connection_id connection = 0;
  /// The caller's IP address.
  std::string origin;
};

struct socket_data {
  connection_id connection = 0;
  std::string bytes;
};

/// Also for a dial that has failed.
struct socket_closed {
  connection_id connection = 0;
  /// May be empty.
  std::string cause;
};

}  // namespace troupe::actors::link
