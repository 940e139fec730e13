#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> guard_knobs() {
  return {
      {"GATEWAY_MAX_CONNECTIONS", "4096", "The most clients on the gateway's socket, and on its port"},
      {"GATEWAY_MAX_REQUEST_RATE", "20000",
       "The most requests a second from one user or one stranger's address"},
      {"NEGOTIATOR_MAX_STEPS_PER_SUBMITTER", "200000000",
       "Steps of evaluation that a submitter's costly requests may take in a minute"},
  };
}

}  // namespace troupe::config
