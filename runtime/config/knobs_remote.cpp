#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> remote_knobs() {
  return {};
}

}  // namespace troupe::config
