#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> queue_knobs() {
  return {};
}

}  // namespace troupe::config
