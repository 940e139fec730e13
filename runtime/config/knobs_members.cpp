#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> member_knobs() {
  return {};
}

}  // namespace troupe::config
