// The shell that runs the link on CAF's real I/O loop.
#include <boost/test/unit_test.hpp>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <future>

#include "actors/node/real_surroundings.hpp"
#include "actors/node/tcp_sockets.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(io_loop)

namespace node = actors::node;

class ends_before_its_timer : public actors::actor {
  void start() override {
    world().wake_at(now());
    world().quit();
  }
  bool receive(const actors::message& /*content*/) override { return false; }
};

BOOST_AUTO_TEST_CASE(an_actor_that_ends_before_its_timer_lets_go_of_its_sockets) {
  std::promise<void> released;
  const std::future<void> release = released.get_future();
  const scratch_folder logs;
  node::real_surroundings outside(logs.path(), SIZE_MAX);
  worker_pool resolver(1);
  caf::actor_system_config settings;
  node::enable_io_loop(settings);
  caf::actor_system system(settings);
  node::stage stage(system, "here", outside);

  std::vector<node::named_actor> cast;
  cast.push_back(
      {"link", std::make_unique<ends_before_its_timer>(),
       node::make_tcp_sockets({}, {&resolver, [&](worker_pool*) { released.set_value(); }}).shell});
  stage.start_role(actors::role::link, std::move(cast));
  BOOST_TEST((release.wait_for(std::chrono::minutes(1)) == std::future_status::ready));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
