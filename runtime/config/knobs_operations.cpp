#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> operation_knobs() {
  return {};
}

}  // namespace troupe::config
