#include "actors/protocol/peek_messages.hpp"
#include "actors/protocol/terminal_messages.hpp"
#include "actors/protocol/wire.hpp"
#include "runtime/process/keeper_messages.hpp"

namespace troupe::actors {

std::vector<wire_type> file_wire_types() {
  return {
      wire<process::feed_input>("feed_input", {role::schedd}, "slot/"),
      wire<process::stream_taken>("stream_taken", {role::schedd}, "slot/"),
      wire<process::pack_outputs>("pack_outputs", {role::schedd}, "slot/"),
      wire<process::pull_output>("pull_output", {role::schedd}, "slot/"),
      wire<process::run_again>("run_again", {role::schedd}, "slot/"),
      wire<process::input_taken>("input_taken", {role::startd}, "shadow/"),
      wire<process::want_inputs>("want_inputs", {role::startd}, "shadow/"),
      wire<process::job_started>("job_started", {role::startd}, "shadow/"),
      wire<process::start_failed>("start_failed", {role::startd}, "shadow/"),
      wire<process::usage_report>("usage_report", {role::startd}, "shadow/"),
      wire<process::streamed_output>("streamed_output", {role::startd}, "shadow/"),
      wire<process::job_ended>("job_ended", {role::startd}, "shadow/"),
      wire<process::packed_output>("packed_output", {role::startd}, "shadow/"),
      wire<peek_output>("peek_output", {role::schedd}, "machine"),
      wire<output_peeked>("output_peeked", {role::startd}, "gateway"),
      wire<terminal_request>("terminal_request", {role::schedd}, "machine"),
      wire<process::terminal_answer>("terminal_answer", {role::startd}, "gateway"),
  };
}

}  // namespace troupe::actors
