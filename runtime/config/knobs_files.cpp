#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> file_knobs() {
  return {
      {"SLOT_UID_FIRST", "60706", "The first uid for the jobs of owners who have no account on the machine"},
      {"SLOT_UID_LAST", "61183", "The last such uid"},
      {"INPUT_CACHE_MAX_BYTES", "10 * 1024 * 1024 * 1024",
       "The size of a machine's cache of inputs; 0 keeps none"},
      {"URL_TRANSFER_TIMEOUT", "60", "Seconds for which the server of an input's URL may be silent"},
  };
}

}  // namespace troupe::config
