#include <fmt/format.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <fstream>

#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;
namespace fs = std::filesystem;

BOOST_AUTO_TEST_SUITE(operations)

/// Its jobs say when they have started, and end when they are told to.
struct operated_pool : pool {
  explicit operated_pool(const std::string& knobs = "") : pool({.knobs = knobs}) {}

  std::string start_job(const std::string& description = "") {
    std::string job =
        submit(description + "log = log", fmt::format("echo up > {}; read line < {}; echo $line; exit 7",
                                                      (*this / "up").native(), (*this / "go").native()));
    up.read_line();
    return job;
  }
  /// A restart ends the feed, so these follow the jobs' log.
  void await_in_log(std::string_view text) {
    await_in_folder(folder(), [&] { return read("log").find(text) != std::string::npos; });
  }
  std::string await_exit_code(const std::string& job) {
    output("condor_wait log " + job);
    return attribute(job, "ExitCode");
  }
  void configure(const std::string& line) {
    std::ofstream(std::string(trim(output("echo $CONDOR_CONFIG"))), std::ios::app) << line << '\n';
  }

  fifo up{*this / "up"};
  fifo go{*this / "go"};
};

BOOST_FIXTURE_TEST_CASE(jobs_run_on_across_restarts, operated_pool) {
  for (const char* kind : {"should_transfer_files = YES\n", "universe = local\n", "stream_output = true\n"}) {
    const std::string job = start_job(std::string(kind) + "output = out\n");
    const pid_t before = node().pid();
    BOOST_TEST(output("troupe restart && troupe restart") == "Restarted this node.\nRestarted this node.\n");
    BOOST_TEST(node().pid() == before);
    go.write_line("done");
    BOOST_TEST(await_exit_code(job) == "7");
    BOOST_TEST(attribute(job, "NumJobStarts") == "1");
    BOOST_TEST(read("out") == "done\n");
  }
  BOOST_TEST(stop_node().status == 0);
  BOOST_TEST(fs::is_empty(local_dir() / "execute"));
}

BOOST_FIXTURE_TEST_CASE(short_jobs_run_once_each_while_the_node_restarts, operated_pool) {
  constexpr std::size_t jobs = 1500;
  submit(fmt::format("arguments = $(Process)\nlog = log\nqueue {}", jobs),
         "echo $1 >> " + (*this / "ran").string());
  output("troupe restart && troupe restart && troupe restart && condor_wait log");
  BOOST_TEST(output("wc -l < ran; sort -u ran | wc -l; grep -c ^005 log") ==
             fmt::format("{0}\n{0}\n{0}\n", jobs));
}

BOOST_FIXTURE_TEST_CASE(a_restart_takes_the_program_that_is_installed_now, operated_pool) {
  stop_node();
  output("mkdir old new && cp $(which troupe) old && ln old/troupe new && ln -s old current");
  child_process running = start("current/troupe node");
  await_in_folder(local_dir() / "log", [&] { return answers(); });
  const std::string job = start_job();

  write("broken/troupe", "#!/bin/sh\nexit 0\n");
  const outcome denied = run("ln -sfn broken current && troupe restart");
  BOOST_TEST(denied.status == 1);
  BOOST_TEST(holds(denied.err, "current/troupe does not work as a node"));

  // A shell would hide the signals that it was given blocked.
  write("masked/troupe",
        "#!/usr/bin/perl\nopen my $status, '/proc/self/status'; die grep /^SigBlk/, <$status>");
  BOOST_TEST(holds(run("ln -sfn masked current && troupe restart").err, "0000000000000000"));

  output("ln -sfn new current && troupe restart");
  BOOST_TEST(fs::read_symlink(fmt::format("/proc/{}/exe", running.process().pid())) == *this / "new/troupe");
  go.write_line("done");
  BOOST_TEST(await_exit_code(job) == "7");
}

BOOST_FIXTURE_TEST_CASE(reconfig_applies_a_good_file_and_refuses_a_bad_one, operated_pool) {
  const std::string job = start_job();
  configure("START = (");
  const outcome denied = run("condor_reconfig");
  BOOST_TEST(denied.status == 1);
  BOOST_TEST(holds(denied.err, "pool.conf, line 7: START"), denied.err);

  configure("START = true\nNUM_CPUS = 6");
  output("condor_reconfig");
  BOOST_TEST(output("condor_status -af Cpus") == "5\n1\n");

  configure("NUM_CPUS = 2");
  node().signal(SIGHUP);
  await_in_folder(local_dir() / "log", [&] { return run("condor_status -af Cpus").out == "1\n1\n"; });
  go.write_line("done");
  BOOST_TEST(await_exit_code(job) == "7");
  BOOST_TEST(attribute(job, "NumJobStarts") == "1");
}

BOOST_AUTO_TEST_CASE(the_check_before_a_restart_reads_the_knobs_of_the_port_and_of_root) {
  const pool site;
  std::vector<std::string> knobs{"SHARED_PORT_PORT", "PRIVATE_NETWORK_INTERFACE"};
  if (::geteuid() == 0) {
    knobs.emplace_back("SLOT_UID_FIRST");
  } else {
    fmt::print("skipped: the knobs of a node with root, which needs root\n");
  }
  for (const std::string& knob : knobs) {
    invocation check = site.command(fmt::format("TROUPE_RESTART_CHECK=1 _CONDOR_{}=none troupe node", knob));
    check.user.reset();
    const outcome denied = child_process(check).finish();
    BOOST_TEST((denied.status == 1 && holds(denied.err, knob)), knob << ": " << denied.err);
  }
}

BOOST_AUTO_TEST_CASE(only_a_node_makes_its_folders_and_among_them_the_machines_own) {
  pool site;
  site.stop_node();
  site.output(
      "printf 'DISK =\\nLOG = %s/new/log\\nSTARTD.EXECUTE = %s/new/scratch\\n' $PWD $PWD > more.conf");
  site.output("cp $CONDOR_CONFIG all.conf && cat more.conf >> all.conf");
  const std::string configured = "env CONDOR_CONFIG=$PWD/all.conf troupe ";
  BOOST_TEST(site.output(configured + "config_val -check") == "");
  BOOST_TEST(holds(site.run(configured + "doctor").out, "Configuration\n  ok "));
  BOOST_TEST(!site.exists("new"));

  site.output("mkdir -p new/log");
  const child_process running = site.start(configured + "node");
  BOOST_REQUIRE(await_in_folder(
      site / "new/log", [&] { return site.answers(); }, &running.process()));
  run_job(site, "should_transfer_files = YES\noutput = where", "pwd");
  BOOST_TEST(site.read("where").starts_with((site / "new/scratch/").string()));
  site.stop_node();
}

BOOST_AUTO_TEST_CASE(links_take_at_most_half_of_the_descriptors) {
  pool site;
  site.stop_node();
  const child_process running(site.command("ulimit -n 200; exec troupe node"));
  await_in_folder(site.local_dir() / "log", [&] { return site.answers(); });
  const std::string facts = site.request({.path = "/v1/node"}).body;
  const int port = std::stoi(facts.substr(facts.find("<127.0.0.1:") + 11));
  // Silent callers, one more than the limit. The first is dropped for the last.
  site.write("crowd", fmt::format(R"(exec {{first}}<> /dev/tcp/127.0.0.1/{0}
for n in $(seq 100); do exec {{other}}<> /dev/tcp/127.0.0.1/{0}; done
timeout 20 cat <&$first)",
                                  port));
  BOOST_TEST(site.run("bash crowd").status == 0);
}

BOOST_FIXTURE_TEST_CASE(a_drain_evicts_and_outlasts_a_restart, operated_pool) {
  start_job();
  output("condor_drain -quick -reason 'new disks' $(condor_status -limit 1 -af Machine)");
  await_in_log("The machine is draining: new disks");
  output("troupe restart");
  BOOST_TEST(output("condor_status -af State DrainReason") == "Drained new disks\n");
  output("condor_drain -cancel");
  up.read_line();
  output("condor_vacate -fast $(condor_status -claimed -af Name)");
  await_in_log("The slot was vacated by");
  BOOST_TEST(holds(run("condor_vacate nowhere").err, "no node, machine or slot nowhere"));
}

BOOST_FIXTURE_TEST_CASE(a_peaceful_off_lets_the_job_finish, operated_pool) {
  const std::string job = start_job();
  const process_handle stopping = node();
  BOOST_TEST(holds(run("condor_off -startd").err, "-startd"));
  output("condor_off -peaceful");
  // The command returns before the order takes effect.
  const fs::path log = local_dir() / "log/MasterLog";
  await_in_folder(log.parent_path(), [&] { return bool(holds(read_file(log), "once the jobs have gone")); });
  go.write_line("done");
  stopping.await_end();
  start_node();
  BOOST_TEST(attribute(job, "ExitCode") == "7");
}

BOOST_FIXTURE_TEST_CASE(sigquit_does_not_wait_for_a_job_that_ignores_its_signal, operated_pool) {
  configure("KILLING_TIMEOUT = 100000\nMachineMaxVacateTime = 100000");
  output("condor_reconfig");
  submit("", fmt::format("trap '' TERM; echo up > {}; read line < {}", (*this / "up").native(),
                         (*this / "go").native()));
  up.read_line();
  const process_handle stopping = node();
  stopping.signal(SIGTERM);
  stopping.signal(SIGQUIT);
  stopping.await_end();
  BOOST_TEST(stop_node().status == 0);
}

BOOST_FIXTURE_TEST_CASE(posted_ads_show_in_status_until_they_are_invalidated, operated_pool) {
  const std::string ads = "MyType = \"Licence\"\nName = \"a\"\n\nMyType = \"Licence\"\nName = \"b\"\n";
  BOOST_TEST(holds(run("condor_advertise", ads).err, "-multiple"));
  BOOST_TEST(output("condor_advertise -multiple UPDATE_AD_GENERIC", ads) ==
             "Sent 2 of 2 ads to the collector.\n");
  BOOST_TEST(output("condor_status -generic -af Name") == "a\nb\n");
  output("condor_advertise INVALIDATE_ADS_GENERIC -",
         "TargetType = \"Licence\"\nRequirements = Name == \"a\"\n");
  BOOST_TEST(output("condor_status -any -af MyType | sort") ==
             "Collector\nDaemonMaster\nLicence\nMachine\nNegotiator\nScheduler\n");
  for (const char* view : {"-master", "-collector", "-negotiator", "-any", "-state", "-server"}) {
    const std::string table = output(std::string("condor_status ") + view);
    BOOST_TEST((holds(table, "Name") && !holds(table, "??")), table);
  }
}

BOOST_AUTO_TEST_CASE(logs_rotate) {
  operated_pool node("MAX_DEFAULT_LOG = 300");
  for (int round = 0; round < 20; ++round) node.output("condor_drain && condor_drain -cancel");
  node.stop_node();
  for (const char* name : {"StartLog", "StartLog.1"}) {
    const auto size = fs::file_size(node.local_dir() / "log" / name);
    BOOST_TEST((size > 0 && size <= 300));
  }
  BOOST_TEST(!fs::exists(node.local_dir() / "log/StartLog.2"));
}

BOOST_AUTO_TEST_SUITE_END()
