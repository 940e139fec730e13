#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> dag_knobs() {
  return {};
}

}  // namespace troupe::config
