#include "actors/simulation/fleet.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <future>

#include "actors/membership/joining.hpp"
#include "actors/membership/steward.hpp"
#include "actors/node/membership_setup.hpp"
#include "actors/node/networking.hpp"
#include "actors/node/presence.hpp"
#include "actors/node/real_surroundings.hpp"
#include "actors/node/shared_scheduler.hpp"
#include "actors/simulation/timer_host.hpp"
#include "runtime/config/joined.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/version.hpp"
#include "runtime/system/worker_pool.hpp"
#include "store/store.hpp"

namespace troupe::actors::simulation {

namespace {

/// An execute node stores only what helps it after a restart, which a simulated one never has.
class forgetful_store : public store::store, private store::snapshot {
public:
  void commit(troupe::store::batch /*changes*/, commit_callback done) override { done(""); }
  void read(std::function<void(const snapshot&)> task) override { task(*this); }

private:
  std::optional<std::string> get(std::string_view /*key*/) const override { return std::nullopt; }
  void scan(std::string_view /*from*/, std::string_view /*to*/, const visitor& /*visit*/) const override {}
  void scan_back(std::string_view /*from*/, std::string_view /*to*/,
                 const visitor& /*visit*/) const override {}
};

std::filesystem::path folder_of_node(const fleet_plan& plan, std::int64_t index) {
  return plan.folder / fmt::format("node{}", index);
}

void allow_descriptors_for(std::int64_t nodes) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  // A port and two links each.
  const auto needed = static_cast<rlim_t>(3 * nodes + 100);
  if (limit.rlim_max < needed)
    throw input_error(
        fmt::format("{} nodes need {} descriptors, and the hard limit is {}", nodes, needed, limit.rlim_max));
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// Several at a time, since a join mostly waits for syncs.
void join_all(const fleet_plan& plan) {
  std::atomic<std::int64_t> next = 0;
  const auto join_the_rest = [&] {
    for (std::int64_t index = next++; index < plan.nodes; index = next++)
      membership::join(folder_of_node(plan, index), plan.code, std::chrono::seconds(60));
  };
  std::vector<std::future<void>> joiners(8);
  for (auto& joiner : joiners) joiner = std::async(std::launch::async, join_the_rest);
  for (auto& joiner : joiners) joiner.get();
}

config::settings knobs_of_node(const fleet_plan& plan, std::int64_t index) {
  const std::filesystem::path folder = folder_of_node(plan, index);
  const std::int64_t cpus = plan.slots / plan.nodes + (index < plan.slots % plan.nodes ? 1 : 0);
  return config::settings::from_text(
      fmt::format("{}\nLOCAL_DIR = {}\nFULL_HOSTNAME = node{}.simulated\nNUM_CPUS = {}\n"
                  "MEMORY = $(NUM_CPUS) * 4096\nDISK = $(NUM_CPUS) * 10000000\n{}",
                  read_file(config::joined_file(folder)), folder.native(), index, cpus, plan.knobs),
      "MASTER");
}

node::role_recipe steward_role(const node::node_setup& setup) {
  const node_identity& identity = setup.identity;
  const membership::steward_settings tie{identity.registry,
                                         {.hosts = {identity.host},
                                          .address = identity.contact.substr(1, identity.contact.size() - 2),
                                          .version = std::string(version())},
                                         setup.credentials,
                                         [](const std::string& /*certificate*/) {},
                                         [](const std::set<std::string>& /*revoked*/) {}};
  return node::single_actor_role(role::registry, names::steward,
                                 [tie] { return std::make_unique<membership::steward>(tie); });
}

void start_node(node::node_setup& setup, node::stage& actors) {
  node::supervisor::options chosen{
      .finished =
          [](const std::optional<std::string>& failure) {
            fmt::print(stderr, "A simulated node has ended: {}\n", failure.value_or("it was stopped"));
            ::_exit(1);
          },
      .shown = node::configure_presence(setup.knobs, setup.identity, setup.outside.unix_time())};
  std::vector<node::named_actor> cast;
  cast.push_back(
      {names::node, std::make_unique<node::supervisor>(actors, std::move(setup.recipes), std::move(chosen))});
  actors.start_role(role::master, std::move(cast));
}

}  // namespace

void run_fleet(const fleet_plan& plan, tally& counts) {
  std::signal(SIGPIPE, SIG_IGN);
  allow_descriptors_for(plan.nodes);
  std::filesystem::create_directories(plan.folder / "log");
  join_all(plan);

  node::real_surroundings outside(plan.folder / "log", SIZE_MAX);
  forgetful_store stored;
  timer_host host(counts);
  const auto resolver = std::make_shared<worker_pool>(1);
  const std::shared_ptr<caf::actor_system> scheduler = node::make_shared_scheduler();
  std::deque<node::stage> stages;
  for (std::int64_t index = 0; index < plan.nodes; ++index) {
    node::node_setup setup{knobs_of_node(plan, index), stored, outside};
    node::establish_membership(setup);
    const node::networking links(setup, resolver);
    setup.recipes.push_back(steward_role(setup));
    const auto listed = node::configure_roles(setup.knobs, setup.identity, stored, host);
    setup.recipes.insert(setup.recipes.begin(), listed.begin(), listed.end());
    start_node(setup, stages.emplace_back(*scheduler, setup.identity.id, outside));
  }
  for (;;) ::pause();
}

}  // namespace troupe::actors::simulation
