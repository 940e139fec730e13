#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> mirror_knobs() {
  return {};
}

}  // namespace troupe::config
