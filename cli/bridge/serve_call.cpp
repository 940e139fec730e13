#include "cli/bridge/serve_call.hpp"

#include <unistd.h>

#include "actors/bridge/call_format.hpp"
#include "cli/bridge/pool_back_end.hpp"
#include "cli/bridge/slurm_back_end.hpp"
#include "runtime/submit/grid.hpp"
#include "runtime/system/file.hpp"

namespace troupe::cli {

void serve_bridge_call() {
  namespace bridge = actors::bridge;
  const bridge::remote_call call = bridge::decode_call(read_all(STDIN_FILENO, "the call"));
  const submit::grid_resource resource = submit::parse_grid_resource(call.bridge.resource);
  const auto system = resource.system == submit::grid_resource::kind::slurm
                          ? make_slurm_back_end()
                          : make_pool_back_end(resource.url);
  write_all(STDOUT_FILENO, bridge::encode_answer(bridge::perform(*system, call)), "the answer");
}

}  // namespace troupe::cli
