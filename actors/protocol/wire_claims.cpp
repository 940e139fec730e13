#include "actors/protocol/claim_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> claim_wire_types() {
  return {
      wire<request_claim>("request_claim", {role::schedd}, "machine"),
      wire<claim_accepted>("claim_accepted", {role::startd}, "shadow/"),
      wire<resume_claim>("resume_claim", {role::schedd}, "machine"),
      wire<claim_resumed>("claim_resumed", {role::startd}, "shadow/"),
      wire<start_attempt>("start_attempt", {role::schedd}, "slot/"),
      wire<stop_attempt>("stop_attempt", {role::schedd}, "slot/"),
      wire<claim_retiring>("claim_retiring", {role::startd}, "shadow/"),
      wire<set_aside>("set_aside", {role::schedd}, "machine"),
      wire<release_claim>("release_claim", {role::schedd}, "slot/"),
      wire<claim_ended>("claim_ended", {role::startd}, "shadow/"),
      wire<heartbeat>("heartbeat", {role::schedd, role::startd}, "shadow/ slot/"),
      wire<link_receipt>("link_receipt", {role::schedd, role::startd}, "shadow/ slot/"),
      wire<check_claim>("check_claim", {role::schedd, role::startd}, "server slot/"),
  };
}

}  // namespace troupe::actors
