#include "actors/protocol/network_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> network_wire_types() {
  constexpr role_set any_node{role::master};
  constexpr role_set brokers{role::collector};
  constexpr role_set manager{role::registry};
  return {
      wire<find_node>("find_node", any_node, "directory"),
      wire<node_found>("node_found", manager, "link"),
      wire<ask_dial_back>("ask_dial_back", any_node, "broker"),
      wire<dial_back>("dial_back", brokers, "link"),
      wire<dial_back_refused>("dial_back_refused", brokers, "link"),
      wire<open_circuit>("open_circuit", any_node, "broker"),
      wire<circuit_offered>("circuit_offered", brokers, "link"),
      wire<circuit_data>("circuit_data", any_node, "broker link"),
      wire<circuit_credit>("circuit_credit", any_node, "broker link"),
      wire<circuit_closed>("circuit_closed", any_node, "broker link"),
      wire<ask_traffic>("ask_traffic", manager, "broker"),
      wire<relay_traffic>("relay_traffic", brokers, "directory"),
      wire<ask_link>("ask_link", manager, "link"),
      wire<link_state>("link_state", any_node, "directory"),
      wire<ask_route>("ask_route", any_node, "directory"),
      wire<route_report>("route_report", manager, "gateway"),
  };
}

}  // namespace troupe::actors
