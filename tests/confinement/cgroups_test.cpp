// Version 2 is tried on folders that stand in for its files, since few test machines let us have its
// controllers.
#include "runtime/process/cgroups.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "runtime/process/keeper/spawn.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/process_tree.hpp"
#include "tests/system/checks.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(cgroups)

using process::cgroup_places;

BOOST_AUTO_TEST_CASE(a_nodes_folders_follow_from_its_mounts) {
  const std::string unified = "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
  const cgroup_places service = process::locate_cgroups("0::/system.slice/troupe.service\n", unified);
  BOOST_TEST(service.version == 2);
  BOOST_TEST(service.memory == "/sys/fs/cgroup/system.slice/troupe.service");
  BOOST_TEST(process::locate_cgroups("0::/\n", unified).memory == "/sys/fs/cgroup");
  BOOST_TEST(process::locate_cgroups("0::/../other\n", unified).version == 0);

  const std::string hybrid = unified +
                             "31 23 0:27 /box /m rw - cgroup cgroup rw,memory\n"
                             "32 23 0:28 / /s rw - cgroup cgroup rw,cpuset\n"
                             "33 23 0:29 / /c rw - cgroup cgroup rw,cpu,cpuacct\n";
  const cgroup_places boxed =
      process::locate_cgroups("5:cpuset:/\n4:memory:/box/a\n3:cpu,cpuacct:/b\n0::/\n", hybrid);
  BOOST_TEST(boxed.version == 1);
  BOOST_TEST(boxed.memory + ' ' + boxed.cpu == "/m/a /c/b");
  BOOST_TEST(process::locate_cgroups("4:memory:/boxer\n", hybrid).version == 0);
}

struct stand_in : scratch_folder {
  stand_in() {
    write("cgroup.controllers", "cpu io memory pids\n");
    write("cgroup.procs", self + '\n');
    for (const char* name :
         {"cgroup.subtree_control", "troupe-node/cgroup.procs", "job/cgroup.procs", "job/memory.max",
          "job/memory.swap.max", "job/memory.oom.group", "job/cpu.weight"})
      write(name, "");
  }

  std::string self = std::to_string(::getpid());
  cgroup_places own{2, path(), path()};
};

BOOST_FIXTURE_TEST_CASE(a_node_that_is_alone_moves_to_a_leaf_and_back, stand_in) {
  BOOST_TEST(process::open_cgroups(own, false).cpu == path());
  BOOST_TEST(read("troupe-node/cgroup.procs") == self);
  BOOST_TEST(read("cgroup.subtree_control") == "+memory +cpu");

  write("cgroup.subtree_control", "cpu memory\n");
  write("cgroup.procs", "");
  const cgroup_places in_leaf{2, *this / "troupe-node", *this / "troupe-node"};
  BOOST_TEST(process::open_cgroups(in_leaf, /*restarted=*/true).memory == path());
  // A node that is another's job must not climb out.
  BOOST_TEST(process::open_cgroups(in_leaf, /*restarted=*/false).version == 0);

  process::close_cgroups(own);
  BOOST_TEST(read("cgroup.subtree_control") == "-memory -cpu");
  BOOST_TEST(read("cgroup.procs") == self);
}

BOOST_FIXTURE_TEST_CASE(a_node_with_company_or_without_the_controller_changes_nothing, stand_in) {
  write("cgroup.procs", self + "\n77\n");
  BOOST_TEST(process::open_cgroups(own, false).version == 0);
  write("cgroup.procs", self + '\n');
  write("cgroup.controllers", "pids\n");
  BOOST_TEST(process::open_cgroups(own, false).version == 0);
  BOOST_TEST(read("cgroup.subtree_control") + read("troupe-node/cgroup.procs") == "");
}

BOOST_FIXTURE_TEST_CASE(a_jobs_cgroup_sets_its_limits_and_knows_whose_fault_a_kill_is, stand_in) {
  write("job/memory.events", "low 0\nhigh 0\nmax 9\noom 0\noom_kill 1\n");
  write("job/memory.current", "4096\n");
  const process::job_limits limits{.memory_mib = 256, .cpus = 3};
  process::job_cgroup group(own, "job", limits);
  group.weigh(::getpid());
  BOOST_TEST(read("job/memory.max") == "268435456");
  BOOST_TEST(read("job/memory.swap.max") + read("job/memory.oom.group") + read("job/cpu.weight") == "01300");
  BOOST_TEST(!group.ran_out());
  write("job/memory.events", "low 0\nhigh 0\nmax 9\noom 1\noom_kill 2\n");
  BOOST_TEST(group.ran_out());

  BOOST_TEST(group.suits(limits));
  BOOST_TEST(!group.suits({.memory_mib = 512, .cpus = 3}));
  write("job/memory.current", "100000000\n");
  BOOST_TEST(!group.suits(limits));
}

/// This needs a real hierarchy, but none of its controllers.
BOOST_AUTO_TEST_CASE(a_job_is_born_in_its_cgroup_of_version_2) {
  const std::string membership = process::read_proc("self/cgroup");
  const auto line = membership.find("0::");
  const cgroup_places places = process::locate_cgroups(
      line == std::string::npos ? "" : membership.substr(line), process::read_proc("self/mountinfo"));
  if (::access(places.memory.c_str(), W_OK) != 0) {
    std::puts("skipped: no cgroup of version 2 can be made here");
    return;
  }
  const scratch_folder execute;
  const std::string home = process::random_name("trial-");
  const std::string sandbox = execute.write(home + "/scratch/out", "").parent_path();
  {
    process::confinement confined(sandbox, places);
    const auto spawned = process::spawn_job({.executable = "/bin/cat",
                                             .arguments = {"cat", "/proc/self/cgroup"},
                                             .output = "out",
                                             .limits = {.memory_mib = 64}},
                                            sandbox, confined);
    ::waitpid(std::get<process::spawned_job>(spawned).pid, nullptr, 0);
  }
  BOOST_TEST(holds(read_file(sandbox + "/out"), "/troupe-" + home + '\n'));
  BOOST_TEST(!std::filesystem::exists(places.memory + "/troupe-" + home));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
