#include "actors/node/run_node.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <csignal>
#include <cstring>
#include <future>

#include "actors/node/membership_setup.hpp"
#include "actors/node/networking.hpp"
#include "actors/node/real_surroundings.hpp"
#include "actors/node/supervisor.hpp"
#include "runtime/config/audit.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/version.hpp"
#include "store/database.hpp"

namespace troupe::actors::node {

namespace {

/// How other threads wake the main thread.
constexpr int finished_signal = SIGUSR1;
constexpr int launcher_lost_signal = SIGUSR2;

/// Returns the warnings.
std::vector<std::string> check_configuration(const config::settings& knobs) {
  const config::audit_report report = config::audit(knobs);
  std::string refusals;
  for (const config::unsupported_knob& knob : report.refused)
    refusals += (refusals.empty() ? "" : "\n") + knob.message;
  if (!refusals.empty()) throw input_error(refusals);
  std::vector<std::string> warnings = knobs.warnings();
  for (const config::unsupported_knob& knob : report.ignored) warnings.push_back(knob.message);
  return warnings;
}

descriptor lock_local_folder(const config::settings& knobs) {
  const std::filesystem::path local = knobs.string("LOCAL_DIR");
  // Whoever reaches a personal pool's socket can see its jobs.
  if (std::filesystem::create_directories(local) && knobs.personal()) {
    std::filesystem::permissions(local, std::filesystem::perms::owner_all);
  }
  descriptor lock = open_file(local / "node.lock", O_RDWR | O_CREAT, 0600);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno(fmt::format("cannot lock {}", (local / "node.lock").native()));
    throw input_error(fmt::format("a node is already running in {}; 'troupe stop' stops it", local.native()));
  }
  return lock;
}

/// Each claim and each client takes a descriptor.
void allow_all_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// Threads inherit the mask, so these reach only the main thread's sigwait.
sigset_t block_signals() {
  sigset_t awaited;
  ::sigemptyset(&awaited);
  for (const int number : {SIGTERM, SIGINT, SIGQUIT, SIGHUP, finished_signal, launcher_lost_signal})
    ::sigaddset(&awaited, number);
  ::pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return awaited;
}

void configure_scheduler(caf::actor_system_config& scheduler) {
  // Work stealing polls, and costs an idle node 1-2% of a core.
  scheduler.set("scheduler.policy", caf::atom("sharing"));
  scheduler.set("scheduler.max-threads", std::clamp(detected_cpus(), 2, 8));
  scheduler.set("scheduler.max-throughput", 100);
}

/// Returns the cause, if the node failed.
std::optional<std::string> perform(node_setup& setup, networking& links, const sigset_t& awaited) {
  const config::settings& knobs = setup.knobs;
  surroundings& outside = setup.outside;
  std::promise<std::optional<std::string>> ending;
  auto ended = ending.get_future();
  supervisor::options chosen{
      .stop_timeout = std::chrono::seconds(knobs.integer("KILLING_TIMEOUT", 0, 1'000'000'000) + 15),
      .finished = [&](std::optional<std::string> failure) {
        ending.set_value(std::move(failure));
        ::kill(::getpid(), finished_signal);
      }};
  if (const auto seconds = knobs.integer("PERSONAL_POOL_IDLE_TIMEOUT", 0, 1'000'000'000);
      knobs.personal() && seconds > 0) {
    chosen.idle_timeout = std::chrono::seconds(seconds);
  }

  caf::actor_system_config scheduler;
  configure_scheduler(scheduler);
  links.configure(scheduler);
  caf::actor_system system(scheduler);
  stage actors(system, setup.identity.id, outside);
  const std::shared_ptr<void> linked = links.attach(system, actors);
  std::vector<named_actor> cast;
  cast.push_back(
      {names::node, std::make_unique<supervisor>(actors, std::move(setup.recipes), std::move(chosen))});
  actors.start_role(role::master, std::move(cast));

  while (ended.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    int number = 0;
    ::sigwait(&awaited, &number);
    if (number == SIGHUP) {
      outside.log(role::master, "Ignoring SIGHUP: a node reads its configuration only when it starts");
    } else if (number == launcher_lost_signal) {
      actors.post(names::node, fail_node{"the launcher was killed, so no job can start"});
    } else if (number != finished_signal) {
      actors.post(names::node, stop_node{fmt::format("it got SIG{}", ::sigabbrev_np(number))});
    }
  }
  return ended.get();
}

}  // namespace

void run_node(const config::settings& knobs) {
  const std::vector<std::string> warnings = check_configuration(knobs);
  const descriptor lock = lock_local_folder(knobs);
  const std::unique_ptr<process::host> host =
      process::start_host({.on_launcher_lost = [] { ::kill(::getpid(), launcher_lost_signal); }});
  const sigset_t awaited = block_signals();
  allow_all_descriptors();

  // First, so that the folders of a real HTCondor are refused before anything is put into them or taken out.
  const std::unique_ptr<store::store> stored = store::open_database(knobs.string("SPOOL"));
  for (const char* folder : {"LOG", "EXECUTE"}) std::filesystem::create_directories(knobs.string(folder));
  process::remove_leftovers(knobs.string("EXECUTE"));

  const auto log_bytes = knobs.bytes("MAX_DEFAULT_LOG");
  real_surroundings outside(knobs.string("LOG"),
                            log_bytes > 0 ? static_cast<std::size_t>(log_bytes) : SIZE_MAX);
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "WARNING: {}\n", warning);
    outside.log(role::master, "WARNING: " + warning);
  }

  node_setup setup{knobs, *stored, outside};
  establish_membership(setup);
  networking links(setup);
  const std::shared_ptr<void> gateway = open_gateway(setup);
  const std::vector<role_recipe> listed = configure_roles(setup.knobs, setup.identity, *stored, *host);
  setup.recipes.insert(setup.recipes.begin(), listed.begin(), listed.end());

  outside.log(role::master, fmt::format("Troupe {} is starting as process {}", version(), ::getpid()));
  if (auto failure = perform(setup, links, awaited)) throw std::runtime_error(*failure);
}

}  // namespace troupe::actors::node
