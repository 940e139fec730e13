#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> mirror_knobs() {
  return {
      {"MIRROR_DATABASE_URL", "",
       "The PostgreSQL database that mirrors this server, and that `--mirror` reads"},
  };
}

}  // namespace troupe::config
