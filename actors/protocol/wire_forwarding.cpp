#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> forward_wire_types() {
  return {};
}

}  // namespace troupe::actors
