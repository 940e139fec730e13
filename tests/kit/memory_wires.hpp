#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "actors/link/sockets.hpp"
#include "tests/kit/simulation.hpp"

namespace troupe::testing {

/// Sockets in memory, between hosts that a test names.
class memory_wires : public simulation::part {
public:
  enum class fault : std::uint8_t {
    none,
    /// Connections are reset, and dials are refused.
    cut,
    /// Nothing moves, and nobody is told.
    stalled,
  };

  explicit memory_wires(simulation& world) : world_(world) {}

  /// For one start of a host's link. A host in a `site` can be dialled only from that site, as behind NAT.
  std::shared_ptr<actors::link::sockets> plug(const std::string& host, std::string address, std::string site);
  /// As at a power cut: its peers are not told, and their connections to it stay silent for ever.
  void unplug(const std::string& host);

  void set_fault(const std::string& host, const std::string& other, fault which);
  /// Bytes between the two take any time up to `most`, or up to `usual_delay` if that is longer. Those of one
  /// connection keep their order.
  void set_delay(const std::string& host, const std::string& other, actors::duration most);
  actors::duration usual_delay{};

  /// How many connections between the two `host` holds, and how many bytes it has yet to get through.
  std::size_t connections(const std::string& host, const std::string& other) const;
  std::size_t backlog(const std::string& host, const std::string& other) const;

  bool step_outside() override;
  std::optional<actors::time_point> next_due() const override;

private:
  class host_sockets;
  using connection_id = actors::link::connection_id;

  struct plugged_host {
    std::string address;
    std::string site;
    actors::mailbox link;
  };

  struct end {
    std::string host;
    /// The address that it dials, until it is answered.
    std::string dialling;
    std::string other_host;
    connection_id other = 0;
    std::string unsent;
    bool other_hung_up = false;
    /// When what is unsent arrives, once that has been decided.
    std::optional<actors::time_point> arrives;
  };

  struct wire {
    fault trouble = fault::none;
    actors::duration delay{};
  };

  wire wire_between(const std::string& host, const std::string& other) const;
  void stir_all();
  bool step_dial(connection_id id, end& own);
  bool step_end(connection_id id, end& own);
  void hang_up(connection_id id);

  simulation& world_;
  std::map<std::string, plugged_host> hosts_;
  std::map<connection_id, end> ends_;
  std::map<std::pair<std::string, std::string>, wire> wires_;
  /// The ends that may have something to do now, and those that will later.
  std::set<connection_id> stirred_;
  std::multimap<actors::time_point, connection_id> under_way_;
  connection_id last_id_ = 0;
  connection_id last_stepped_ = 0;
};

}  // namespace troupe::testing
