// One user's trouble on a real node, while another's jobs go on.
#include <sys/resource.h>

#include "net/sockets.hpp"
#include "tests/faults/conditions.hpp"
#include "tests/faults/mounts.hpp"

using namespace troupe;
using namespace troupe::testing;
using boost::unit_test::precondition;

BOOST_AUTO_TEST_SUITE(trouble)

/// A node with root where the test can have one. The trouble is the pool's usual user's.
struct shared_node {
  explicit shared_node(const std::string& knobs = "")
      : site({.knobs = knobs, .with_root = ::geteuid() == 0}) {
    site.output("mkdir -m 777 other; seq 1000 > other/input");
  }

  /// Jobs with an input, an output and a log, of another user if there can be one.
  void submit_for_other() {
    invocation call = site.command("cd other && condor_submit",
                                   "executable = /usr/bin/cmp\narguments = - $ENV(HOME)/other/input\n"
                                   "transfer_executable = false\ninput = input\n"
                                   "output = out$(Cluster).$(Process)\n"
                                   "log = log\nshould_transfer_files = YES\nqueue 5\n");
    if (::geteuid() == 0) call.user = account::named("bin");
    const outcome result = child_process(call).finish();
    BOOST_TEST_REQUIRE(result.status == 0, result.err);
    others_cluster = split_list(result.out).back();
  }

  void await_others_jobs() {
    for (int proc = 0; proc < 5; ++proc) {
      const std::string job = others_cluster + std::to_string(proc);
      const job_event end = site.await_end(job);
      BOOST_TEST_REQUIRE(end.event + end.reason == "terminated");
      BOOST_TEST((end.exit_code == 0 && site.exists("other/out" + job)));
    }
  }

  void others_jobs_run() {
    submit_for_other();
    await_others_jobs();
  }

  void await_descriptors(int level) const {
    // A request is the only pause.
    for (const auto deadline = std::chrono::steady_clock::now() + patience;
         footprint(site).descriptors > level;)
      BOOST_TEST_REQUIRE((std::chrono::steady_clock::now() < deadline),
                         footprint(site).descriptors << " stay, of " << level);
  }

  pool site;
  /// With its dot.
  std::string others_cluster;
};

BOOST_AUTO_TEST_CASE(a_full_store_stops_its_node_and_loses_nothing, *precondition(has_own_mounts)) {
  const small_disk disk;
  two_servers both;
  pool full(both.member("SCHEDD", fmt::format("SCHEDD_NAME = full@lab\nSCHEDD_INDEX = 1\nSPOOL = {}\n",
                                              (disk / "spool").native())));
  intercom line(full);
  const std::string running = full.submit("getenv = HOME\nlog = log", report_and_wait);
  const process_handle job = line.said_process();
  full.await("started", running);
  const process_handle node = full.node();

  full.submit(held_jobs);
  disk.fill();
  full.write("large.sub", fmt::format("{}+Ballast = \"{}\"\nqueue\n", held_jobs, std::string(50'000, 'x')));
  child_process client(full.command("while condor_submit -terse large.sub; do :; done > acknowledged"));
  node.await_end();
  client.process().kill_family();  // Its last try would wait for the node to come back.
  const outcome ended = full.stop_node();
  BOOST_TEST(refused(ended, "No space left on device"));
  BOOST_TEST(refused(full.run("condor_master -f"), "No space left on device"));
  run_job(both.east, "executable = /bin/true");
  BOOST_TEST(!job.ended());

  disk.make_room();
  BOOST_TEST(holds(full.output("troupe store check"), "sound"));
  full.start_node();
  const std::string acknowledged = "101.0\n" + full.output("cut -d ' ' -f 1 acknowledged");
  BOOST_TEST(full.output("condor_q -hold -af:j ProcId | cut -d ' ' -f 1").starts_with(acknowledged));
  line.told.write_line("");
  full.output("condor_wait log");
  BOOST_TEST(logged_events(full, "log").at(running) == "0 1 5");
}

BOOST_AUTO_TEST_CASE(a_job_that_fills_the_sandboxes_disk_gets_no_other_held, *precondition(has_own_mounts)) {
  const small_disk disk;
  shared_node node(fmt::format("EXECUTE = {}", (disk / "execute").native()));
  intercom line(node.site);
  const std::string filler =
      node.site.submit("getenv = HOME\nshould_transfer_files = YES\ntransfer_output_files = \"\"",
                       fmt::format("head -c 9M /dev/zero > ballast; {}", report_and_wait));
  line.said_process();
  // First there is no room for a job's ads, and later none for its input.
  node.submit_for_other();
  const auto await_exception = [&](std::string_view text) {
    await_in_folder(node.site / "other", [&] {
      const std::string log = node.site.read("other/log");
      BOOST_TEST_REQUIRE(!holds(log, "was held"), log);
      return bool(holds(log, text));
    });
  };
  await_exception("No space left on device");
  line.told.write_line("");
  node.await_others_jobs();
  BOOST_TEST(node.site.await_end(filler).event == "terminated");

  node.site.output("head -c 1M /dev/urandom > other/input; rm -f other/log");
  const std::string second =
      node.site.submit("getenv = HOME\nshould_transfer_files = YES\ntransfer_output_files = \"\"",
                       fmt::format("head -c 7600K /dev/zero > ballast; {}", report_and_wait));
  line.said_process();
  node.submit_for_other();
  await_exception("No space left on device");
  line.told.write_line("");
  node.await_others_jobs();
  BOOST_TEST(node.site.await_end(second).event == "terminated");
}

BOOST_AUTO_TEST_CASE(a_full_disk_delays_its_log_and_holds_its_outputs, *precondition(has_own_mounts)) {
  const small_disk disk;
  shared_node node;
  pool& site = node.site;
  const std::string log = disk / "log";
  site.submit(fmt::format("{}log = {}\nqueue 20", held_jobs, log));
  const std::string writer = site.submit(
      fmt::format("hold = true\nshould_transfer_files = YES\noutput = {}", (disk / "out").native()),
      "seq 5000");
  disk.fill();
  site.output("condor_release -all");
  for (int ended = 0; ended < 20; ++ended) site.await("terminated", fmt::format("1.{}", ended));
  await_output(site, "condor_q -af HoldReasonCode HoldReasonSubCode", fmt::format("12 {}\n", ENOSPC));
  await_log_line(site, "SchedLog", "Will try again to write");
  node.others_jobs_run();

  disk.make_room();
  site.kill_family();  // A start tries again at once.
  site.start_node();
  site.output(fmt::format("condor_release {}; condor_wait {}", writer, log));
  site.await("terminated", writer);
  BOOST_TEST(read_file(disk / "out") == site.output("seq 5000"));
  const auto logged = logged_events(site, log);
  BOOST_TEST(logged.size() == 20U);
  for (const auto& [job, codes] : logged) BOOST_TEST(codes == logged.begin()->second);
  BOOST_TEST(logged.begin()->second.ends_with("13 1 5"));
}

BOOST_AUTO_TEST_CASE(a_node_out_of_descriptors_keeps_its_jobs_and_recovers) {
  shared_node node("NUM_CPUS = 40\nMEMORY = 40000");
  pool& site = node.site;
  intercom line(site);
  node.others_jobs_run();
  await_no_sandbox(site);
  const int level = footprint(site).descriptors;
  const std::string running = site.submit("getenv = HOME", report_and_wait);
  line.said_process();
  site.await("started", running);

  const pid_t pid = site.node().pid();
  rlimit usual{};
  BOOST_REQUIRE(::prlimit(pid, RLIMIT_NOFILE, nullptr, &usual) == 0);
  const rlimit tight{(static_cast<rlim_t>(level) + 12) * 4 / 3, usual.rlim_max};
  BOOST_REQUIRE(::prlimit(pid, RLIMIT_NOFILE, &tight, nullptr) == 0);
  // Each claim needs one, and so does each client. Meanwhile the store fills a log, and needs another.
  const std::string many = submit_cluster(site, "executable = /bin/true\nqueue 60");
  node.submit_for_other();
  site.write("large.sub",
             fmt::format("{}+Ballast = \"$(Process){}\"\nqueue 100\n", held_jobs, std::string(50'000, 'x')));
  site.output("condor_submit large.sub");
  std::vector<descriptor> clients;
  clients.reserve(30);
  for (int client = 0; client < 30; ++client) clients.push_back(net::connect_unix(site.socket()));
  line.told.write_line("");
  BOOST_TEST(site.await_end(running).event == "terminated");
  clients.clear();
  node.await_others_jobs();
  for (int proc = 0; proc < 60; ++proc)
    BOOST_TEST(site.await_end(fmt::format("{}.{}", many, proc)).event == "terminated");

  BOOST_REQUIRE(::prlimit(pid, RLIMIT_NOFILE, &usual, nullptr) == 0);
  BOOST_TEST(site.node().pid() == pid);
  BOOST_TEST(site.attribute(running, "NumJobStarts") == "1");
  node.await_descriptors(level + 2);
}

BOOST_AUTO_TEST_CASE(a_job_with_hundreds_of_children_stalls_nobody_and_leaves_none) {
  shared_node node;
  intercom line(node.site);
  const std::string job = node.site.submit("getenv = HOME",
                                           "for n in $(seq 150); do tail -f /dev/null & echo $!; (setsid "
                                           "tail -f /dev/null & echo $!); done > children\n"
                                           "echo $$ > $HOME/said; wait");
  line.said_process();
  std::vector<process_handle> children;
  for (const std::string& id : split_list(node.site.read("children"))) children.emplace_back(std::stoi(id));
  BOOST_TEST(children.size() == 300U);
  node.others_jobs_run();
  node.site.output("condor_rm " + job);
  node.site.await("removed", job);
  BOOST_TEST(std::ranges::count_if(children, &process_handle::ended) == 300);
}

BOOST_AUTO_TEST_CASE(a_flood_of_output_stalls_nobody_and_fills_no_memory) {
  shared_node node;
  pool& site = node.site;
  node.others_jobs_run();
  const auto peak_mib = [&] {
    const std::string status = read_file(fmt::format("/proc/{}/status", site.node().pid()));
    return std::stoi(status.substr(status.find("VmHWM:") + 6)) / 1024;
  };
  const int before = peak_mib();
  // Until the test reads this pipe, the flood cannot get through.
  site.output("mkfifo out");
  const descriptor holder = open_file(site / "out", O_RDWR);
  intercom line(site);
  const std::string job =
      site.submit("getenv = HOME\nshould_transfer_files = YES\noutput = out\nstream_output = true",
                  "head -c 48M /dev/zero; echo $$ > $HOME/said");
  line.said.read_line();
  node.others_jobs_run();
  BOOST_TEST(site.output("head -c 48M out | wc -c") == fmt::format("{}\n", 48 << 20));
  BOOST_TEST(site.await_end(job).event == "terminated");
  if (memory_is_comparable()) BOOST_TEST(peak_mib() < before + 24);
}

BOOST_AUTO_TEST_CASE(inputs_on_a_hung_mount_give_up_their_slots, *precondition(has_fuse)) {
  shared_node node("INPUT_STALL_TIMEOUT = 1");
  pool& site = node.site;
  site.write("remote/input", "at last\n");
  site.submit(
      "executable = /bin/cat\ninput = remote/input\noutput = out$(Process)\nlog = log\n"
      "should_transfer_files = YES\nhold = true\nqueue 5");
  std::optional<hung_mount> hung(site / "remote");
  site.output("condor_release 1");
  await_output(site, "condor_q -af NumShadowStarts | grep -c '^[1-9]' | tr 5 4", "4\n");
  node.others_jobs_run();
  BOOST_TEST(holds(site.read("log"), "the file system of an input does not answer"));
  site.output("condor_rm 1.0");
  site.await("removed", "1.0");
  BOOST_TEST(site.stop_node().status == 0);

  hung.reset();
  site.start_node();
  site.output("condor_wait log");
  BOOST_TEST(site.output("cat out[1-4] | uniq -c | xargs") == "4 at last\n");
}

BOOST_AUTO_TEST_SUITE_END()
