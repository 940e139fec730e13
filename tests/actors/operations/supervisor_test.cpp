// The node actor and the stage: roles that cannot start, and orders that cross a restart.
#include "actors/node/supervisor.hpp"

#include <boost/test/unit_test.hpp>

#include "tests/kit/pool.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(supervision)

/// A stage with nothing on it.
struct bare_node : node::surroundings {
  struct idler : actor {
    bool receive(const message&) override { return true; }
  };

  ~bare_node() override {
    stage.reset();
    world.deliver_all();
  }

  std::int64_t unix_time() const override { return world.unix_time(); }
  std::uint64_t random() override { return world.random(); }
  void log(role, std::string_view line) override { logged.append(line).append("\n"); }

  void start(role which, const std::string& name, std::unique_ptr<actor> rules) {
    std::vector<node::named_actor> cast;
    cast.push_back({name, std::move(rules)});
    stage->start_role(which, std::move(cast));
    world.deliver_all();
  }

  /// Of a role whose actor cannot be made so many times.
  void supervise(int failures) {
    const auto make = [failures]() mutable -> std::unique_ptr<actor> {
      if (failures-- > 0) throw std::runtime_error("no descriptor is left");
      return std::make_unique<idler>();
    };
    node::supervisor::options chosen;
    chosen.finished = [this](const std::optional<std::string>& failure) { ended = failure.value_or(""); };
    std::vector<node::role_recipe> recipes;
    recipes.push_back({role::broker, [make = make]() mutable {
                         std::vector<node::named_actor> cast;
                         cast.push_back({"idler", make()});
                         return cast;
                       }});
    start(role::master, names::node, std::make_unique<node::supervisor>(*stage, recipes, chosen));
    world.run_until([] { return false; }, 1min);
  }

  simulation world;
  std::unique_ptr<node::stage> stage = std::make_unique<node::stage>(world.system(), lone_node, *this);
  std::string logged;
  std::string ended = "not yet";
};

BOOST_FIXTURE_TEST_CASE(a_role_that_cannot_be_made_is_tried_again, bare_node) {
  supervise(2);
  BOOST_TEST(logged.find("no descriptor is left") != std::string::npos);
  BOOST_TEST((stage->names() == std::vector<std::string>{"idler", names::node}));
}

BOOST_FIXTURE_TEST_CASE(a_role_that_can_never_be_made_ends_the_node, bare_node) {
  supervise(1000);
  BOOST_TEST(ended.find("keeps failing") != std::string::npos, ended);
}

BOOST_FIXTURE_TEST_CASE(an_actor_may_take_the_name_of_an_idle_one, bare_node) {
  start(role::broker, "idler", std::make_unique<idler>());
  start(role::link, "idler", std::make_unique<idler>());
  BOOST_TEST(stage->names().size() == 1U);
  stage->end_role(role::link);
  BOOST_TEST(stage->names().empty());
}

/// Its machines have handed over, and it waits for the accountant.
struct restarting_pool : pool {
  restarting_pool() {
    settle();
    drop<role_stopped>();
    begin_upgrade();
    expect<role_stopped>();
    settle();
  }
};

BOOST_FIXTURE_TEST_CASE(a_stop_amid_a_restart_wins, restarting_pool) {
  stop();
  BOOST_TEST((ended == ""));
  BOOST_TEST(!has_bequeathed());
}

BOOST_FIXTURE_TEST_CASE(an_off_amid_a_restart_wins_or_is_refused, restarting_pool) {
  const auto order_off = [&](pace how) {
    return node_order{.what = node_order::kind::off, .by = "root", .how = how};
  };
  BOOST_TEST(call<order_answer>(order_off(pace::peaceful), names::node).refused.find("restarting") !=
             std::string::npos);
  pass(1s);
  BOOST_TEST(is_up());
  ask(names::node, order_off(pace::fast));
  settle();
  BOOST_TEST((ended == ""));
  BOOST_TEST(!has_bequeathed());
}

BOOST_AUTO_TEST_SUITE_END()
