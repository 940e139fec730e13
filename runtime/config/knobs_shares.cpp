#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> share_knobs() {
  return {};
}

}  // namespace troupe::config
