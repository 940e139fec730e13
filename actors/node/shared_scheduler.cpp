#include "actors/node/shared_scheduler.hpp"

#include <algorithm>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include "actors/node/scheduler.hpp"
#include "actors/node/tcp_sockets.hpp"
#include "runtime/system/platform.hpp"

namespace troupe::actors::node {

std::shared_ptr<caf::actor_system> make_shared_scheduler() {
  struct parts {
    parts() : system(configured(config)) {}

    static caf::actor_system_config& configured(caf::actor_system_config& chosen) {
      // The pool that these nodes belong to runs on the same machine.
      use_scheduler(chosen, std::clamp(detected_cpus() / 2, 1, 8));
      enable_io_loop(chosen);
      return chosen;
    }

    caf::actor_system_config config;
    caf::actor_system system;
  };
  const auto made = std::make_shared<parts>();
  return {made, &made->system};
}

}  // namespace troupe::actors::node
