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
#include <set>

#include "actors/execute/container_settings.hpp"
#include "actors/gateway/service.hpp"
#include "actors/node/id_role.hpp"
#include "actors/node/membership_setup.hpp"
#include "actors/node/networking.hpp"
#include "actors/node/presence.hpp"
#include "actors/node/real_surroundings.hpp"
#include "actors/node/restart_check.hpp"
#include "actors/node/scheduler.hpp"
#include "actors/node/service_manager.hpp"
#include "actors/node/succession.hpp"
#include "actors/node/supervisor.hpp"
#include "runtime/config/audit.hpp"
#include "runtime/process/cgroups.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/process/store_reserve.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/version.hpp"
#include "store/database.hpp"

namespace troupe::actors::node {

namespace {

/// How other threads wake the main thread.
constexpr int wake_signal = SIGUSR1;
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

/// Two, if the machine has one of its own.
std::set<std::string> execute_folders(const config::settings& knobs) {
  std::set<std::string> folders{knobs.string("EXECUTE")};
  if (listed_roles(knobs).contains(role::startd))
    folders.insert(knobs.for_subsystem("STARTD").string("EXECUTE"));
  return folders;
}

void make_folders(const config::settings& knobs) {
  std::filesystem::create_directories(knobs.string("LOG"));
  for (const std::string& folder : execute_folders(knobs)) std::filesystem::create_directories(folder);
}

/// Each claim and each client takes a descriptor. Returns the limit before.
rlimit allow_all_descriptors() {
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit raised{before.rlim_max, before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  return before;
}

sigset_t awaited_signals() {
  sigset_t awaited;
  ::sigemptyset(&awaited);
  for (const int number : {SIGTERM, SIGINT, SIGQUIT, SIGHUP, wake_signal, launcher_lost_signal})
    ::sigaddset(&awaited, number);
  return awaited;
}

/// Threads inherit the mask, so these reach only the main thread's sigwait. An exec keeps it too, so a
/// signal that comes after the last sigwait is pending for the next program.
void block_signals() {
  const sigset_t awaited = awaited_signals();
  ::pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

/// What this file reads of the configuration.
struct node_options {
  explicit node_options(const config::settings& knobs) {
    const auto seconds = [&](const char* knob) {
      return std::chrono::seconds(knobs.integer(knob, 0, 1'000'000'000));
    };
    if (const auto bytes = knobs.bytes("MAX_DEFAULT_LOG"); bytes > 0)
      log_bytes = static_cast<std::size_t>(bytes);
    input_patience = seconds("INPUT_STALL_TIMEOUT");
    store_reserve_bytes = knobs.bytes("STORE_RESERVED_BYTES");
    supervision.stop_timeout = seconds("KILLING_TIMEOUT") + std::chrono::seconds(15);
    supervision.graceful_timeout = seconds("SHUTDOWN_GRACEFUL_TIMEOUT");
    if (const auto idle = seconds("PERSONAL_POOL_IDLE_TIMEOUT"); knobs.personal() && idle.count() > 0)
      supervision.idle_timeout = idle;
  }

  std::size_t log_bytes = SIZE_MAX;
  std::chrono::seconds input_patience{};
  std::int64_t store_reserve_bytes = 0;
  supervisor::options supervision;
};

void pass_on_signal(int number, stage& actors) {
  const std::string name = fmt::format("SIG{}", ::sigabbrev_np(number));
  if (number == SIGHUP) {
    actors.post(names::node, node_order{.what = node_order::kind::restart, .by = name});
  } else if (number == SIGQUIT) {
    actors.post(names::node, node_order{.what = node_order::kind::off, .by = name, .how = pace::fast});
  } else if (number == launcher_lost_signal) {
    actors.post(names::node, fail_node{"the launcher was killed, so no job can start"});
  } else if (number != wake_signal) {
    actors.post(names::node, stop_node{"it got " + name});
  }
}

/// Runs the actors. Returns the estates if the node is to restart, and throws if it has failed.
std::optional<estates> perform(node_setup& setup, networking& links, supervisor::options chosen,
                               const successor& next) {
  std::promise<std::optional<std::string>> ending;
  auto ended = ending.get_future();
  std::atomic<bool> check_wanted = false;
  std::optional<estates> bequeathed;
  chosen.finished = [&](std::optional<std::string> failure) {
    ending.set_value(std::move(failure));
    ::kill(::getpid(), wake_signal);
  };
  chosen.restarts->check = [&] {
    check_wanted = true;
    ::kill(::getpid(), wake_signal);
  };
  chosen.restarts->bequeath = [&](estates left) { bequeathed = std::move(left); };
  chosen.shown = configure_presence(setup.knobs, setup.identity, setup.outside.unix_time());

  caf::actor_system_config scheduler;
  use_scheduler(scheduler, std::clamp(detected_cpus(), 2, 8));
  links.configure(scheduler);
  caf::actor_system system(scheduler);
  stage actors(system, setup.identity.id, setup.outside);
  const std::shared_ptr<void> resolving = links.keep_resolving();
  std::vector<named_actor> cast;
  cast.push_back(
      {names::node, std::make_unique<supervisor>(actors, std::move(setup.recipes), std::move(chosen))});
  actors.start_role(role::master, std::move(cast));
  try {
    report_ready();
  } catch (const std::system_error& fault) {
    setup.outside.log(role::master, fmt::format("WARNING: {}", fault.what()));
  }

  const sigset_t awaited = awaited_signals();
  bool told_to_stop = false;
  while (ended.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    int number = 0;
    ::sigwait(&awaited, &number);
    pass_on_signal(number, actors);
    told_to_stop = told_to_stop || number == SIGTERM || number == SIGINT || number == SIGQUIT;
    if (check_wanted.exchange(false))
      actors.post(names::node, successor_checked{next.find_fault(setup.knobs)});
  }
  if (const auto failure = ended.get()) throw std::runtime_error(*failure);
  // The node actor may have finished a restart before the signal reached it.
  if (told_to_stop) return std::nullopt;
  return bequeathed;
}

/// All that ends before an exec: the store, the logs, the ports and the actors.
std::optional<estates> serve(const config::settings& knobs, node_options chosen, const successor& next,
                             const std::vector<std::string>& warnings) {
  // First, so that the folders of a real HTCondor are refused before anything is put into them or taken out.
  const std::unique_ptr<store::store> stored = store::open_database(knobs.string("SPOOL"));
  make_folders(knobs);
  // After a restart the launchers have seen to that, and a new keeper may not have locked its sandbox yet.
  const supervisor::succession& restarts = *chosen.supervision.restarts;
  if (restarts.inherited.empty()) {
    for (const std::string& folder : execute_folders(knobs)) process::remove_leftovers(folder);
  }

  real_surroundings outside(knobs.string("LOG"), chosen.log_bytes);
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "WARNING: {}\n", warning);
    outside.log(role::master, "WARNING: " + warning);
  }

  node_setup setup{knobs, *stored, outside};
  establish_membership(setup);
  setup.identity.program = "/proc/self/exe";
  setup.identity.cgroup_version = process::node_cgroups().version;
  setup.identity.container_runtime = execute::find_container_runtime(knobs.for_subsystem("STARTD"));
  networking links(setup);
  const std::shared_ptr<void> gateway = open_gateway(setup, *restarts.host);
  const std::vector<role_recipe> listed =
      configure_roles(setup.knobs, setup.identity, *stored, *restarts.host);
  setup.recipes.insert(setup.recipes.begin(), listed.begin(), listed.end());
  add_id_service(setup, setup.recipes);

  outside.log(role::master, fmt::format("Troupe {} is starting as process {}", version(), ::getpid()));
  return perform(setup, links, std::move(chosen.supervision), next);
}

}  // namespace

void run_node(const config::settings& knobs) {
  const std::vector<std::string> warnings = check_configuration(knobs);
  node_options chosen(knobs);
  if (started_for_check()) {
    make_folders(knobs);
    rehearse_start(knobs);
    gateway::check_remote_settings(knobs);
    return confirm_check(knobs);
  }
  const successor next;
  testament before = read_testament().value_or(testament{});
  const descriptor lock = before.lock >= 0 ? descriptor(before.lock) : lock_local_folder(knobs);
  block_signals();
  if (knobs.for_subsystem("STARTD").defined("BASE_CGROUP")) process::claim_node_cgroups(before.lock >= 0);
  process::set_store_reserve(knobs.string("SPOOL"), chosen.store_reserve_bytes);
  const std::unique_ptr<process::lasting_host> host =
      process::start_host({.input_patience = chosen.input_patience,
                           .on_launcher_lost = [] { ::kill(::getpid(), launcher_lost_signal); },
                           .inheritance = std::move(before.helpers)});
  const rlimit jobs_limit = allow_all_descriptors();

  chosen.supervision.restarts = {host.get(), std::move(before.estates)};
  std::optional<estates> left = serve(knobs, std::move(chosen), next, warnings);
  if (!left) return;
  next.take_over({.lock = lock.get(), .helpers = host->bequeath(), .estates = std::move(*left)}, jobs_limit);
}

}  // namespace troupe::actors::node
