#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> network_knobs() {
  return {};
}

}  // namespace troupe::config
