#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> file_knobs() {
  return {};
}

}  // namespace troupe::config
