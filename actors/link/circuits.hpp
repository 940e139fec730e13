#pragma once

#include <deque>
#include <map>
#include <vector>

#include "actors/link/sockets.hpp"
#include "actors/protocol/network_messages.hpp"

namespace troupe::actors::link {

/// This node's ends of the streams that brokers relay. Each end keeps within `circuit_window`, so what a slow
/// receiver has not taken waits at the sender and not at the broker.
class circuits : public streams {
public:
  explicit circuits(context& world) : world_(world) {}

  /// `broker` is the id of a node that this one is linked to.
  connection_id open(const std::string& broker, const std::string& target, const std::string& detour);
  /// False for an id that a circuit cannot have.
  bool accept(const std::string& broker, connection_id connection);

  /// Whether that broker relays it. Ask before acting on what a broker says.
  bool passes(const std::string& broker, connection_id connection) const;
  std::vector<connection_id> through(const std::string& broker) const;

  /// This end has taken so many bytes, or the other has.
  void taken_here(connection_id connection, std::size_t bytes);
  void taken_there(connection_id connection, std::size_t bytes);
  /// It has ended at the broker, which need not be told.
  void forget(connection_id connection) { ends_.erase(connection); }

  void write(connection_id connection, std::string_view bytes) override;
  std::size_t backlog(connection_id connection) const override;
  void close(connection_id connection) override;

private:
  struct end {
    std::string broker;
    std::deque<std::string> unsent;
    std::size_t unsent_bytes = 0;
    std::size_t in_flight = 0;
    std::size_t credit_owed = 0;
  };

  void send_what_fits(connection_id connection, end& own);
  void tell_broker(const end& own, message content);

  context& world_;
  std::map<connection_id, end> ends_;
};

}  // namespace troupe::actors::link
