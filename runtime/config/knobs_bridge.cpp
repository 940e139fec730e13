#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> bridge_knobs() {
  return {};
}

}  // namespace troupe::config
