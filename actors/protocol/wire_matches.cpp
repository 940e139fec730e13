#include "actors/protocol/match_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> match_wire_types() {
  return {
      wire<submitter_demand>("submitter_demand", {role::schedd}, "negotiator"),
      wire<widen_requests>("widen_requests", {role::negotiator}, "submitter/"),
      wire<claims_granted>("claims_granted", {role::negotiator}, "submitter/"),
      wire<grants_declined>("grants_declined", {role::schedd}, "negotiator"),
      wire<preempt_claim>("preempt_claim", {role::negotiator}, "machine"),
  };
}

}  // namespace troupe::actors
