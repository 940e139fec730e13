#include "actors/protocol/forward_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> forward_wire_types() {
  return {
      wire<list_servers>("list_servers", {role::master}, "ids"),
      wire<server_list>("server_list", {role::registry}, "gateway"),
      wire<probe_gateway>("probe_gateway", {role::master}, "gateway"),
      wire<gateway_alive>("gateway_alive", {role::schedd}, "gateway"),
      wire<forwarded_request>("forwarded_request", {role::schedd, role::registry}, "gateway"),
      wire<forwarded_reply>("forwarded_reply", {role::schedd}, "gateway"),
      wire<socket_order>("socket_order", {role::schedd}, "gateway"),
      wire<socket_news>("socket_news", {role::schedd, role::registry}, "gateway"),
  };
}

}  // namespace troupe::actors
