#include <unistd.h>

#include <csignal>

#include "runtime/process/cgroups.hpp"
#include "runtime/process/process_tree.hpp"
#include "tests/system/checks.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(limits)

/// A script that takes this much memory, and keeps it while `then` runs.
std::string taking(int mib, std::string_view then) {
  return fmt::format("dd if=/dev/zero bs={}M count=1 2>/dev/null | {{ head -c 1 >/dev/null; {}; }}", mib,
                     then);
}

constexpr std::string_view for_ever = "exec sleep 600";

process::cgroup_places cgroups_of(pid_t pid) {
  return process::locate_cgroups(process::read_proc(fmt::format("{}/cgroup", pid)),
                                 process::read_proc("self/mountinfo"));
}

boost::test_tools::assertion_result may_make_cgroups(boost::unit_test::test_unit_id /*unit*/) {
  const process::cgroup_places own = cgroups_of(::getpid());
  // The node shares the test's cgroup, and under version 2 only the root one can then hand controllers down.
  const std::string handed_down = process::read_cgroup_file(own.memory, "cgroup.subtree_control");
  const bool can = (own.version == 1 || (holds(handed_down, "memory") && holds(handed_down, "cpu"))) &&
                   ::access(own.memory.c_str(), W_OK) == 0 && ::access(own.cpu.c_str(), W_OK) == 0;
  if (!can)
    std::puts("skipped: these limits need writable cgroups of version 1, or the root one of version 2");
  return can;
}

void check_hold_and_remedy(pool& site) {
  const std::string job = site.submit(
      "request_memory = 100\nshould_transfer_files = YES\noutput = out\ntransfer_output_files = result",
      "echo began; touch result\nif grep -qx 'RequestMemory = 100' $_CONDOR_JOB_AD; then rm result\n" +
          taking(160, for_ever) + "\nelse " + taking(160, "true") + "; fi");
  const std::string reason = site.await_end(job).reason;
  BOOST_TEST_REQUIRE(holds(reason, "over its memory limit of 128 MB, and was stopped at 1"));
  BOOST_TEST(site.attribute(job, "HoldReasonCode") + ' ' + site.attribute(job, "HoldReasonSubCode") ==
             "34 102");
  BOOST_TEST(site.read("out") == "began\n");
  site.output(reason.substr(reason.find("troupe qedit")));
  BOOST_TEST(site.await_end(job).exit_code.value_or(-1) == 0);
}

BOOST_AUTO_TEST_CASE(samples_hold_a_job_that_named_its_memory_and_no_other) {
  pool site({.knobs = "BASE_CGROUP ="});
  intercom talk(site);
  const std::string unnamed = site.submit("getenv = HOME", taking(160, report_and_wait));
  talk.said.read_line();
  BOOST_TEST(site.output("condor_status -af LimitEnforcement") == "sampled\nsampled\n");
  // Four processes that share their memory.
  const std::string sharing =
      site.submit("getenv = HOME\nrequest_memory = 128",
                  "x=$(head -c 35000000 /dev/zero | tr '\\0' x)\nfor i in 1 2 3; do (sleep 600; :) & done\n" +
                      std::string(report_and_wait));
  talk.said.read_line();

  check_hold_and_remedy(site);
  BOOST_TEST(
      holds(site.await_end(site.submit("request_memory = 128", taking(160, for_ever))).reason, "128 MB"));
  for (const std::string& job : {unnamed, sharing}) {
    // Until the job is measured, or no longer runs.
    site.output(fmt::format(
        "until condor_q {} -af 'JobStatus != 2 || MemoryUsage > 128' | grep -q true; do :; done", job));
    BOOST_TEST(site.attribute(job, "JobStatus") == "2");
  }
}

BOOST_AUTO_TEST_CASE(a_sites_default_is_a_limit) {
  pool site({.knobs = "JOB_DEFAULT_REQUESTMEMORY = 128"});
  BOOST_TEST(holds(site.await_end(site.submit("", taking(160, for_ever))).reason, "limit of 128 MB"));
}

BOOST_AUTO_TEST_CASE(each_form_of_retry_raises_the_request_until_it_has_no_more) {
  pool site({.knobs = "MODIFY_REQUEST_EXPR_REQUESTMEMORY = RequestMemory"});
  const std::map<std::string, std::string> requests_tried{
      {"retry_request_memory = 12M, 14M", "10 12 14 "},
      {"retry_request_memory = RequestMemory + 3", "10 13 "},
      {"retry_request_memory_increase = 4", "10 14 "},
      {"retry_request_memory_max = 17", "10 17 "},
      {"retry_request_memory_increase = RequestMemory * 2\nretry_request_memory_max = 25", "10 20 25 "}};
  std::map<std::string, std::string> jobs;
  for (const auto& [commands, expected] : requests_tried) {
    jobs[commands] = site.submit(
        "request_memory = 10\narguments = tried.$(Cluster).0\n" + commands,
        "sed -n 's/^RequestMemory = //p' $_CONDOR_JOB_AD | tr '\\n' ' ' >> $1\n" + taking(30, for_ever));
  }
  for (const auto& [commands, job] : jobs) {
    BOOST_TEST(site.await_end(job).event == "held");
    BOOST_TEST(site.read("tried." + job) == requests_tried.at(commands));
  }
}

BOOST_AUTO_TEST_CASE(the_example_runs_again_with_more) {
  pool site({.personal = true});
  site.copy_in(TROUPE_EXAMPLES "/memory");
  const outcome ran = site.run("troupe run memory.sub");
  BOOST_TEST(ran.status == 0, ran.out << ran.err);
  BOOST_TEST(site.read("results/20.out") == "kept 20 MB within a request of 128 MB\n");
  BOOST_TEST(site.read("results/200.out") == "kept 200 MB within a request of 512 MB\n");
  site.stop_node();
}

BOOST_AUTO_TEST_SUITE(with_cgroups, *boost::unit_test::precondition(may_make_cgroups))

struct rooted_pool : pool {
  rooted_pool() : pool({.with_root = true}) {}

  /// Returns the job's cgroup for memory. One of its processes has no environment to be known by.
  std::string start_limited_job() {
    job = submit("getenv = HOME\nrequest_memory = 128\nrequest_cpus = 2",
                 "env -i sleep 600 &\n" + std::string(report_and_wait) + '\n' + taking(160, for_ever));
    first.emplace(talk.said_process());
    return cgroups_of(first->pid()).memory;
  }

  int cgroup_version = cgroups_of(::getpid()).version;
  intercom talk{*this};
  std::string job;
  std::optional<process_handle> first;
};

BOOST_FIXTURE_TEST_CASE(the_kernel_stops_a_job_however_quick, rooted_pool) {
  check_hold_and_remedy(*this);
  BOOST_TEST(
      output("condor_status -af LimitEnforcement").starts_with(fmt::format("cgroup v{}\n", cgroup_version)));
  // The second job follows the first on its claim, and must not be blamed too.
  submit("request_memory = 128\nrequest_cpus = 4\narguments = $(mib)\nqueue mib in 160 10",
         "dd if=/dev/zero of=/dev/null bs=$1M count=1; exit 0");
  BOOST_TEST(await_end("2.0").event == "held");
  BOOST_TEST(await_end("2.1").exit_code.value_or(-1) == 0);
  run_job(*this, "", "dd if=/dev/zero of=/dev/null bs=160M count=1");
  stop_node();
}

BOOST_FIXTURE_TEST_CASE(limits_last_through_a_restart_and_leave_nothing, rooted_pool) {
  const std::string folder = start_limited_job();
  BOOST_TEST(folder.starts_with(cgroups_of(::getpid()).memory + "/troupe-keeper-"));
  // The keeper gives the weight just before its first report.
  const auto has_usage = [&] { return attribute(job, "ResidentSetSize") != "undefined"; };
  await_in_folder(local_dir() / "spool", has_usage);
  BOOST_TEST(
      holds(output("condor_ssh_to_job " + job + " cat /proc/self/cgroup"), folder.substr(folder.rfind('/'))));
  const std::string weighed = cgroups_of(first->pid()).cpu;
  BOOST_TEST(read_file(weighed + (cgroup_version == 1 ? "/cpu.shares" : "/cpu.weight")) ==
             (cgroup_version == 1 ? "2048\n" : "200\n"));

  invocation restart = command("troupe restart");
  restart.user.reset();
  BOOST_TEST(child_process(restart).finish().status == 0);
  talk.told.write_line("go");
  BOOST_TEST(holds(await_end(job).reason, "limit of 128 MB"));
  BOOST_TEST(attribute(job, "NumJobStarts") == "1");
  stop_node();
  BOOST_TEST((!std::filesystem::exists(folder) && !std::filesystem::exists(weighed)));
}

BOOST_FIXTURE_TEST_CASE(no_death_leaves_a_cgroup, rooted_pool) {
  const auto parent_of = [](const process_handle& child) {
    return process_handle(static_cast<pid_t>(process::stat_fields(child.pid()).at(4)));
  };
  const std::string of_keeper = start_limited_job();
  parent_of(*first).signal(SIGKILL);

  first.emplace(talk.said_process());
  const std::string of_node = cgroups_of(first->pid()).memory;
  const process_handle launcher = parent_of(parent_of(*first));
  kill_node();
  launcher.await_end();
  BOOST_TEST((!std::filesystem::exists(of_keeper) && !std::filesystem::exists(of_node)));

  // The node and its helpers at one blow, which spares the job's child.
  start_node();
  first.emplace(talk.said_process());
  const std::string of_all = cgroups_of(first->pid()).memory;
  const process_handle keeper = parent_of(*first);
  const process_handle next_launcher = parent_of(keeper);
  next_launcher.signal(SIGSTOP);
  keeper.signal(SIGSTOP);
  kill_node();
  next_launcher.signal(SIGKILL);
  keeper.signal(SIGKILL);
  keeper.await_end();
  BOOST_TEST(std::filesystem::exists(of_all));
  start_node();
  BOOST_TEST(!std::filesystem::exists(of_all));
  stop_node();
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
