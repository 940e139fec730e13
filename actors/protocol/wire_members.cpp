#include "actors/protocol/member_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> member_wire_types() {
  return {
      wire<refusal>("refusal", {role::master}, "gateway"),
      wire<list_nodes>("list_nodes", {role::master}, "registry"),
      wire<node_list>("node_list", {role::registry}, "gateway"),
      wire<node_report>("node_report", {role::master}, "registry"),
      wire<pool_news>("pool_news", {role::registry}, "steward"),
  };
}

}  // namespace troupe::actors
