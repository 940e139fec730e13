#include "actors/protocol/server_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> server_wire_types() {
  return {
      wire<apply_for_ids>("apply_for_ids", {role::schedd}, "ids"),
      wire<ids_granted>("ids_granted", {role::registry}, "server"),
      wire<ids_refused>("ids_refused", {role::registry}, "server"),
      wire<take_id>("take_id", {role::schedd}, "ids"),
      wire<id_taken>("id_taken", {role::registry}, "server"),
      wire<announce_move>("announce_move", {role::schedd}, "server"),
      wire<move_welcomed>("move_welcomed", {role::schedd}, "server"),
      wire<job_parcel>("job_parcel", {role::schedd}, "server"),
      wire<parcel_verdict>("parcel_verdict", {role::schedd}, "courier/"),
      wire<pull_spool>("pull_spool", {role::schedd}, "courier/"),
      wire<spool_chunk>("spool_chunk", {role::schedd}, "arrival/"),
      wire<moved_jobs_ended>("moved_jobs_ended", {role::schedd}, "server"),
      wire<moved_ends_noted>("moved_ends_noted", {role::schedd}, "server"),
  };
}

}  // namespace troupe::actors
