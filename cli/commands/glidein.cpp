#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "cli/client/destination.hpp"
#include "cli/command.hpp"
#include "cli/glidein/factory.hpp"
#include "cli/options.hpp"
#include "cli/time_span.hpp"
#include "runtime/submit/grid.hpp"
#include "runtime/submit/sizes.hpp"

namespace troupe::cli {

namespace {

struct glidein_order {
  glidein::shape shape;
  std::int64_t cap = 0;
  std::int64_t interval = 0;
  std::string folder = "glideins";
  bool all_users = false;
  bool exit_when_idle = false;
};

std::int64_t count_in_option(std::string_view option, std::int64_t count) {
  if (count < 1 || count > 10'000) throw input_error(fmt::format("{} {}: give 1 to 10000", option, count));
  return count;
}

glidein_order read_glidein_order(arguments words) {
  glidein_order order;
  glidein::shape& shape = order.shape;
  std::optional<std::int64_t> cap;
  std::optional<std::int64_t> cpus;
  std::string memory;
  std::string time = "4h";
  std::string idle = "2m";
  std::string interval = "5s";
  std::string partition;
  std::string account;
  std::string extras;
  options("troupe glidein",
          "On the manager, keeps execute nodes running in Slurm while jobs that would fit them wait.",
          "troupe glidein --max 20 --cpus 16 --memory 64G --time 8h")
      .value("--max", "N", "the most glideins in Slurm at once; 10 by default", cap)
      .value("--cpus", "N", "each one's CPUs; 1 by default", cpus)
      .value("--memory", "SIZE", "each one's memory, as 512M or 64G; 2G for each CPU by default", memory)
      .value("--time", "TIME", "each one's time limit, as 30m, 12h or 2d; 4h by default", time)
      .value("--idle", "TIME", "how long one stays without a job; 2m by default", idle)
      .value("--partition", "NAME", "Slurm's partition", partition)
      .value("--account", "NAME", "Slurm's account", account)
      .value("--sbatch", "OPTIONS", "more options for sbatch, as in --sbatch='--qos=low'", extras)
      .value("--set", "KNOB=VALUE", "a line for each glidein's configuration", shape.knobs)
      .value("--folder", "FOLDER", "for codes and logs, shared with Slurm's nodes; ./glideins by default",
             order.folder)
      .value("--interval", "TIME", "between two looks at Slurm and the queue; 5s by default", interval)
      .flag("--all-users", "take everyone's jobs, and run them under your account", order.all_users)
      .flag("--exit-when-idle", "end once no glidein is left and none is wanted", order.exit_when_idle)
      .parse(words);
  order.cap = count_in_option("--max", cap.value_or(10));
  order.interval = seconds_in_option("--interval", interval);
  shape.cpus = count_in_option("--cpus", cpus.value_or(1));
  shape.memory_mib =
      memory.empty() ? 2048 * shape.cpus : submit::parse_size(memory, submit::mebibyte).value_or(0);
  if (shape.memory_mib < 1)
    throw input_error(fmt::format("--memory {}: give a size such as 512M or 64G", memory));
  shape.seconds = seconds_in_option("--time", time);
  shape.idle_seconds = seconds_in_option("--idle", idle);
  shape.sbatch_extras = submit::parse_sbatch_options(extras);
  if (!partition.empty()) shape.sbatch_extras.push_back("--partition=" + partition);
  if (!account.empty()) shape.sbatch_extras.push_back("--account=" + account);
  return order;
}

/// sbatch passes on its environment, and these would give each glidein the manager's settings.
void drop_configuring_variables() {
  std::vector<std::string> names;
  for (char** next = environ; *next != nullptr; ++next) {
    const std::string_view entry = *next;
    if (istarts_with(entry, "_CONDOR_")) names.emplace_back(entry.substr(0, entry.find('=')));
  }
  for (const std::string& name : names) ::unsetenv(name.c_str());
}

void tend_until_stopped(glidein::factory& glideins, const glidein_order& order) {
  sigset_t stops;
  ::sigemptyset(&stops);
  for (const int number : {SIGINT, SIGTERM}) ::sigaddset(&stops, number);
  ::sigprocmask(SIG_BLOCK, &stops, nullptr);
  timespec pause{};
  do {
    try {
      if (!glideins.tend() && order.exit_when_idle) return;
      pause.tv_sec = order.interval;
    } catch (const actors::bridge::unavailable& fault) {
      pause.tv_sec = std::max<std::int64_t>(std::min<std::int64_t>(2 * pause.tv_sec, 300), order.interval);
      warn(fmt::format("{}. Trying again in {} s", fault.what(), pause.tv_sec));
    }
  } while (::sigtimedwait(&stops, nullptr, &pause) < 0);
}

int run_glidein(arguments words) {
  glidein_order order = read_glidein_order(words);
  const config::settings settings = config::settings::load();
  if (settings.personal()) {
    throw input_error(
        "glideins need a pool that other machines can join, and a personal pool is closed to them. Put\n"
        "    use ROLE : CentralManager, Submit\n    CONDOR_HOST = $(FULL_HOSTNAME)\n    LOCAL_DIR = "
        "$ENV(HOME)/troupe-pool\n"
        "into a file, name that in TROUPE_CONFIG, and start 'troupe node'");
  }
  client gateway = connect(settings);
  if (!order.all_users) order.shape.owner = gateway.node().user;
  order.shape.uid_domain = settings.string("UID_DOMAIN");
  order.shape.filesystem_domain = settings.string("FILESYSTEM_DOMAIN");
  glidein::factory glideins(gateway, order.shape, order.cap, order.folder);
  drop_configuring_variables();
  try {
    tend_until_stopped(glideins, order);
  } catch (const input_error&) {
    glideins.close();
    throw;
  }
  glideins.close();
  return 0;
}

const registration glidein_command({"glidein", "", "Keep execute nodes running in Slurm while jobs wait",
                                    run_glidein});

}  // namespace

}  // namespace troupe::cli
