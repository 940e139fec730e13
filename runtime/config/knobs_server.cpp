#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> server_knobs() {
  return {};
}

}  // namespace troupe::config
