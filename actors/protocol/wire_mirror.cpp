#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> mirror_wire_types() {
  return {};
}

}  // namespace troupe::actors
