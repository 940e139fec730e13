#include "tests/simulator/scene.hpp"

#include <algorithm>

#include "runtime/system/text.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::testing::simulator {

scene::scene(std::uint64_t seed, tracing trace) : trace(trace) {
  net.world.shuffle(seed);
  net.world.parts.push_back(this);
  net.wires.usual_delay = chance.one_of<duration>({0ms, 1ms, 30ms});
  is_gentle = chance.one_in(5);
  lay_out();
}

std::string scene::shared_knobs() {
  quota = chance.between(2, 3);
  licences = chance.between(1, 2);
  std::string knobs = fmt::format(
      "GROUP_NAMES = {0}, ops\nGROUP_QUOTA_{0} = {1}\nGROUP_QUOTA_DYNAMIC_ops = 0.5\n"
      "GROUP_ACCEPT_SURPLUS_ops = true\n{2}_LIMIT = {3}\nMachineMaxVacateTime = 5\n",
      capped_group, quota, licence, licences);
  if (chance.one_in(5))
    knobs += fmt::format("MAX_JOBS_RUNNING = {}\n", most_running.emplace(chance.between(2, 3)));
  if (chance.one_in(5)) knobs += "PERIODIC_EXPR_INTERVAL = 7\n";
  if (chance.one_in(3)) knobs += "CLAIM_WORKLIFE = 10\n";
  if (chance.one_in(4)) knobs += "SEQUENTIAL_JOB_IDS = true\n";
  if (!is_gentle && chance.one_in(4))
    knobs += "PREEMPTION_REQUIREMENTS = RemoteUserPrio > 1.2 * SubmitterUserPrio\nPRIORITY_HALFLIFE = 600\n";
  return knobs;
}

void scene::lay_out() {
  // Of two nodes, the one with the lower name chooses their connection.
  std::vector<std::string> names{"ash", "birch", "cedar", "elm", "fir", "oak", "pine", "yew"};
  const auto next_name = [&] {
    std::swap(chance.among(names), names.back());
    std::string name = std::move(names.back());
    names.pop_back();
    return name;
  };

  const std::string common = shared_knobs();
  tell("", "All nodes have: {}", fmt::join(split_list(common, "\n"), "; "));
  add(next_name(),
      chance.one_of({"COLLECTOR NEGOTIATOR", "COLLECTOR NEGOTIATOR", "COLLECTOR NEGOTIATOR SCHEDD",
                     "COLLECTOR NEGOTIATOR STARTD"}),
      "", common);
  const bool north_has_collector = chance.one_in(4);
  if (north_has_collector) add(next_name(), "COLLECTOR", "", common + "CONDOR_VIEW_HOST = 10.0.0.1\n");

  const auto add_somewhere = [&](std::string_view roles) {
    const std::string site = chance.one_of({"", "north", "north", "south"});
    std::string knobs = common;
    if (!site.empty()) knobs += "CCB_ADDRESS = $(COLLECTOR_HOST)\nPRIVATE_NETWORK_NAME = " + site + '\n';
    if (site == "north" && north_has_collector)
      knobs += "COLLECTOR_HOST = 10.0.0.2\nMANAGER_HOST = 10.0.0.1\n";
    add(next_name(), roles, site, std::move(knobs));
  };
  for (const auto count = chance.one_of<std::size_t>({1, 2, 2, 2, 3}); servers.size() < count;)
    add_somewhere(chance.one_in(5) ? "SCHEDD STARTD" : "SCHEDD");
  for (const auto count = chance.one_of<std::size_t>({1, 2, 2, 3}); machines.size() < count;)
    add_somewhere("STARTD");
}

member& scene::add(const std::string& name, std::string_view roles, const std::string& site,
                   std::string knobs) {
  actors::role_set runs;
  for (const role each : actors::all_roles) {
    if (roles.find(to_string(each)) != std::string_view::npos) runs.insert(each);
  }
  const int cpus = runs.contains(role::startd) ? chance.between(2, 4) : 0;
  const int memory_mib = cpus * chance.one_of({512, 1024});
  if (cpus > 0)
    knobs +=
        fmt::format("NUM_CPUS = {}\nMEMORY = {}\nMACHINE_RESOURCE_Ports = 8001, 8002\n", cpus, memory_mib);
  if (knobs.find("SEQUENTIAL") == std::string::npos)
    knobs += fmt::format("SCHEDD_INDEX = {}\n", servers.size() + 1);

  // Servers make the folder above a user's checkpoints themselves. It stays empty.
  static const scratch_folder spool;
  knobs += "SPOOL = " + spool.path().native() + '\n';

  // Two clocks stay within the 1% that leases allow for.
  const clock_skew clock{chance.up_to(1000h), chance.between(-4, 4)};
  pool& node = net.add(name, roles, knobs, {.site = site, .clock = clock});
  node.remembers = false;
  node.wall_clock_error = std::chrono::seconds(chance.one_of({0, 0, 2, -2, 3600, -3600}));
  node.disk_delay = chance.one_of<duration>({0ms, 5ms, 100ms});
  node.host.writes_workflow_files = false;
  node.host.input_chunks = chance.one_of({1, 1, 6});
  node.host.file_delay = [this, most = chance.one_of<duration>({0ms, 5ms, 100ms})] {
    return chance.up_to(most);
  };
  tell(name, "{}, {}{}", roles, site.empty() ? "public" : "in the " + site,
       cpus > 0 ? fmt::format(", {} CPUs, {} MiB", cpus, memory_mib) : "");

  member& added = members.emplace_back(member{node, runs, site, cpus, memory_mib});
  if (runs.contains(role::schedd)) servers.push_back(&added);
  if (runs.contains(role::startd)) machines.push_back(&added);
  return added;
}

member& scene::named(std::string_view name) {
  return *std::ranges::find(members, name, &member::name);
}

bool scene::step_outside() {
  if (agenda_.empty() || agenda_.begin()->first > now()) return false;
  agenda_.extract(agenda_.begin()).mapped()();
  return true;
}

std::optional<time_point> scene::next_due() const {
  return agenda_.empty() ? std::nullopt : std::optional(agenda_.begin()->first);
}

double scene::seconds() const {
  return std::chrono::duration<double>(now() - started_).count();
}

void scene::print(std::string_view who, std::string_view line) const {
  fmt::print("{:9.3f} {:5} {}\n", seconds(), who, line);
}

void scene::record_violation(std::string_view promise, std::string_view text) {
  if (!result.violation.empty()) return;
  tell("", "BROKEN: {}: {}", promise, text);
  result.violation = fmt::format("{}, at {:.3f} s: {}", promise, seconds(), text);
}

}  // namespace troupe::testing::simulator
