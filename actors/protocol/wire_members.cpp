#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> member_wire_types() {
  return {
      wire<refusal>("refusal", {role::master}, "gateway"),
  };
}

}  // namespace troupe::actors
