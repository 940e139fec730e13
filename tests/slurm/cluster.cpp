#include "tests/slurm/cluster.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "net/sockets.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/platform.hpp"

namespace troupe::testing {

namespace {

/// Besides what lets it run without root, this turns off all that Slurm's guide to high throughput names.
constexpr const char* slurm_configuration = R"(ClusterName=bench
SlurmctldHost={host}(127.0.0.1)
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory={memory}
PartitionName=bench Nodes={host} Default=YES State=UP
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.sock
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
StateSaveLocation={folder}/controller
SlurmdSpoolDir={folder}/node
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/completed
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ReturnToService=2
MaxArraySize=1000001
MaxJobCount=2000000
SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0
JobAcctGatherType=jobacct_gather/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SlurmctldDebug=error
SlurmdDebug=error
)";

}  // namespace

bool slurm_cluster::is_installed() {
  return std::ranges::all_of(
      std::array{"/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged", "/usr/bin/sbatch"},
      [](const char* program) { return std::filesystem::exists(program); });
}

slurm_cluster::~slurm_cluster() {
  // A job's processes are not slurmd's descendants, so only Slurm itself can end them.
  try {
    const auto is_empty = [&] { return output("squeue --noheader").empty(); };
    if (is_empty()) return;
    output("scancel --partition=bench");
    await("Slurm's queue to empty", is_empty);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cannot end Slurm's jobs: %s\n", error.what());
  }
}

slurm_cluster::daemon::~daemon() {
  try {
    child.process().kill_family();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cannot end Slurm: %s\n", error.what());
  }
}

slurm_cluster::slurm_cluster(std::int64_t cpus) {
  const account user = account::unprivileged();
  std::filesystem::permissions(folder_.path(), std::filesystem::perms{0755});
  if (::chown(folder_.path().c_str(), user.uid, user.gid) != 0) throw_errno("cannot hand Slurm its folder");
  std::array<descriptor, 2> ports{net::listen_tcp("127.0.0.1", 0), net::listen_tcp("127.0.0.1", 0)};
  const auto configuration = folder_.write(
      "slurm.conf", fmt::format(slurm_configuration, fmt::arg("host", this_host().short_name),
                                fmt::arg("cpus", cpus), fmt::arg("memory", 4096 * cpus),
                                fmt::arg("controller_port", net::local_port(ports[0].get())),
                                fmt::arg("node_port", net::local_port(ports[1].get())),
                                fmt::arg("user", user.name), fmt::arg("folder", folder_.path().native())));
  std::filesystem::permissions(configuration, std::filesystem::perms{0644});
  ports = {};

  daemons_.emplace_back(command(
      R"(mungekey --create --keyfile=munge.key && exec munged --foreground --force --key-file="$PWD/munge.key" )"
      R"(--socket="$PWD/munge.sock" --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed")"));
  await("munged", [&] { return std::filesystem::exists(folder_ / "munge.sock"); });
  daemons_.emplace_back(command("exec slurmctld -D"));
  daemons_.emplace_back(command("exec slurmd -D"));
  await("Slurm's node",
        [&] { return child_process(command("sinfo --noheader --format=%t")).finish().out == "idle\n"; });
}

invocation slurm_cluster::command(std::string line) const {
  return {.line = std::move(line),
          .folder = folder_.path(),
          .environment = {{"PATH", "/usr/sbin:/usr/bin:/bin"}, {"SLURM_CONF", folder_ / "slurm.conf"}},
          .user = account::unprivileged()};
}

void slurm_cluster::await(const char* what, const std::function<bool()>& done, std::chrono::seconds limit) {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  while (!done()) {
    for (daemon& each : daemons_) {
      if (each.child.process().ended())
        throw std::runtime_error("Slurm has failed: " + each.child.finish().err);
    }
    const auto waited = std::chrono::steady_clock::now() - began;
    if (waited > limit) throw std::runtime_error(fmt::format("gave up waiting for {}", what));
    std::this_thread::sleep_for(20ms + waited / 200);
  }
}

std::string slurm_cluster::output(const std::string& line) const {
  const outcome result = child_process(command(line)).finish();
  if (result.status != 0) throw std::runtime_error(fmt::format("`{}` has failed: {}", line, result.err));
  return result.out;
}

std::int64_t slurm_cluster::ended(std::string_view state) const {
  if (!std::filesystem::exists(folder_ / "completed")) return 0;
  const std::string records = read_file(folder_ / "completed");
  const std::string mark = fmt::format("JobState={}", state);
  std::int64_t count = 0;
  for (auto at = records.find(mark); at != std::string::npos; at = records.find(mark, at + 1)) ++count;
  return count;
}

void slurm_cluster::run_jobs(std::int64_t count) {
  const std::int64_t goal = ended() + count;
  output(fmt::format("sbatch --array=1-{} --output=/dev/null --wrap=/bin/true", count));
  await(
      "Slurm's jobs", [&] { return ended() == goal; }, std::chrono::minutes(20));
}

}  // namespace troupe::testing
