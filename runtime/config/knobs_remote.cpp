#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> remote_knobs() {
  return {
      {"SPOOL_QUOTA_BYTES", "10 * 1024 * 1024 * 1024",
       "How much each user may keep in spools on a queue server"},
      {"SPOOL_LIFETIME", "10 * 24 * 60 * 60",
       "Seconds for which a spool stays once no job in the queue uses it"},
      {"GATEWAY_CERTIFICATE_FILE", "",
       "A certificate chain in PEM, for clients that call the gateway by one of its names"},
      {"GATEWAY_KEY_FILE", "", "The key of that certificate"},
  };
}

}  // namespace troupe::config
