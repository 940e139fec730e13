#include "cli/bridge/serve_call.hpp"

#include <unistd.h>

#include "actors/bridge/call_format.hpp"
#include "cli/bridge/slurm_back_end.hpp"
#include "runtime/submit/grid.hpp"
#include "runtime/system/file.hpp"

namespace troupe::cli {

void serve_bridge_call() {
  namespace bridge = actors::bridge;
  const bridge::remote_call call = bridge::decode_call(read_all(STDIN_FILENO, "the call"));
  const auto system = make_slurm_back_end();
  write_all(STDOUT_FILENO, bridge::encode_answer(bridge::perform(*system, call)), "the answer");
}

}  // namespace troupe::cli
