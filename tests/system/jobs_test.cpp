// What a job is given, how it is chosen, and how it ends.
#include <fmt/format.h>

#include <csignal>

#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(jobs)

BOOST_AUTO_TEST_CASE(arguments_and_environment_arrive_byte_for_byte_even_after_a_restart) {
  pool site;
  site.write("show", "#!/bin/sh\nprintf '[%s]' \"$@\" \"$LATIN\" \"$SPACED\" \"$INHERITED\"\n");
  invocation submit =
      site.command("condor_submit",
                   "executable = show\noutput = seen\nhold = true\ngetenv = INHERITED\n"
                   "arguments = \"caf\xe9 '' 'a  b' \"\"q\"\" back\\slash\\ '\t' * \xff\xfe /Expr(1)/\"\n"
                   "environment = \"LATIN=na\xefve SPACED=' x=''y'' '\"\nqueue\n");
  submit.environment["INHERITED"] = "\x80 \\\"$(Cluster)\" \xc3\xa9\\";
  BOOST_TEST_REQUIRE(child_process(submit).finish().err == "");
  site.stop_node();
  site.start_node();
  site.output("condor_release 1");
  site.await("terminated");
  BOOST_TEST(site.read("seen") ==
             "[caf\xe9][][a  b][\"q\"][back\\slash\\][\t][*][\xff\xfe][/Expr(1)/][na\xefve][ x='y' ]"
             "[\x80 \\\"$(Cluster)\" \xc3\xa9\\]");
}

BOOST_AUTO_TEST_CASE(a_job_gets_htcondors_variables_and_both_ads) {
  pool site;
  run_job(
      site,
      "request_cpus = 3\nrequest_memory = 200\n+Crop = \"rye\"\noutput = seen\n"
      "environment = MKL_NUM_THREADS=7\nshould_transfer_files = YES",
      R"sh(echo $OMP_NUM_THREADS $OPENBLAS_NUM_THREADS $MKL_NUM_THREADS $BATCH_SYSTEM ${CONDOR_CONFIG-unset}
               [ "$_CONDOR_SCRATCH_DIR" = "$PWD" ] && [ "$TMPDIR" = "$PWD" ] && echo in scratch
               grep -E '^(Crop|ProcId) =' "$_CONDOR_JOB_AD" | sort
               grep -E '^(Cpus|Memory|OpSys) =' "$_CONDOR_MACHINE_AD" | sort)sh");
  BOOST_TEST(site.read("seen") ==
             "3 3 7 HTCondor unset\nin scratch\nCrop = \"rye\"\nProcId = 0\n"
             "Cpus = 3\nMemory = 256\nOpSys = \"LINUX\"\n");
}

BOOST_AUTO_TEST_CASE(the_next_job_of_a_claim_finds_nothing_of_the_last) {
  pool site({.knobs = "NUM_CPUS = 1"});
  site.submit("should_transfer_files = YES\ntransfer_output_files = \"\"\noutput = seen$(Process)\nqueue 3",
              "ls; grep ^ProcId .job.ad; mkdir -p mess/deep; chmod 0 mess");
  for (const std::string proc : {"0", "1", "2"}) {
    site.await("terminated", "1." + proc);
    BOOST_TEST(!holds(site.read("seen" + proc), "mess"));
    BOOST_TEST(holds(site.read("seen" + proc), "ProcId = " + proc));
  }
}

BOOST_AUTO_TEST_CASE(match_macros_are_filled_in_from_the_slot) {
  pool site({.knobs = "Rack = \"r7\"\nSTARTD_ATTRS = Rack"});
  run_job(site,
          "executable = /bin/echo\nrequest_cpus = 2\noutput = from.$$(Rack)\n"
          "arguments = $$(Rack) $$(Row:none) $$([TARGET.Cpus*10])");
  BOOST_TEST(site.read("from.r7") == "r7 none 20\n");
  const job_event end = site.await_end(site.submit("executable = /bin/echo\narguments = $$(Aisle)"));
  BOOST_TEST(end.event == "held");
  BOOST_TEST(holds(end.reason, "Aisle"));
}

BOOST_AUTO_TEST_CASE(local_and_scheduler_jobs_need_no_slot) {
  pool site({.knobs = "START = false"});
  for (const std::string universe : {"local", "scheduler"}) {
    run_job(site, "output = seen\nlog = log\nuniverse = " + universe, "pwd");
    BOOST_TEST(site.read("seen") == site.folder().string() + "\n");
  }
  site.output("condor_wait log");
  BOOST_TEST(logged_events(site, "log")["2.0"] == "0 1 5");
  BOOST_TEST(site.output("condor_history -af JobUniverse") == "7\n12\n");
}

BOOST_AUTO_TEST_CASE(start_and_priority_choose_among_jobs) {
  pool site({.knobs = "NUM_CPUS = 1\nSTART = TARGET.Badge =?= \"blue\""});
  site.submit(
      "executable = /bin/true\n+Badge = \"$(colour)\"\npriority = $(level)\n"
      "queue colour, level from (\nblue 1\nred 9\nblue 5\nblue -2\nblue 5\n)");
  for (const char* expected : {"1.2", "1.4", "1.0", "1.3"}) BOOST_TEST(site.await("started").job == expected);
  site.await("terminated", "1.3");
  BOOST_TEST(site.output("condor_q -af:j JobStatus") == "1.1 1\n");
  site.output("condor_qedit 1.1 Badge '\"blue\"'");
  site.await("terminated", "1.1");
}

BOOST_AUTO_TEST_CASE(the_machines_ad_has_its_rank_of_the_job) {
  pool site({.knobs = "RANK = TARGET.Urgency * 2"});
  run_job(site, "+Urgency = 21\noutput = seen", "grep '^CurrentRank =' $_CONDOR_MACHINE_AD");
  BOOST_TEST(site.read("seen") == "CurrentRank = 42.0\n");
}

BOOST_AUTO_TEST_CASE(jobs_share_the_machine_up_to_its_memory) {
  pool site;
  intercom line(site);
  site.submit("getenv = HOME\nrequest_memory = 1.5GB\nqueue 3", report_and_wait);
  site.await("started");
  site.await("started");
  run_job(site, "executable = /bin/true\nrequest_memory = 1GB");
  BOOST_TEST(site.output("condor_q -af JobStatus") == "2\n2\n1\n");
  line.told.write_line("");
  BOOST_TEST(site.await("started", "1.2").seq > site.await("terminated").seq);
}

BOOST_AUTO_TEST_CASE(a_job_that_ignores_its_soft_signal_is_killed) {
  pool site;
  intercom line(site);
  const std::string job = site.submit(
      "getenv = HOME\nlog = log\nkill_sig = SIGUSR1\njob_max_vacate_time = 1",
      "trap 'echo asked > $HOME/said' USR1; echo $$ > $HOME/said; while :; do read line < $HOME/told; done");
  const process_handle process = line.said_process();
  site.await("started", job);
  site.output("condor_rm " + job);
  BOOST_TEST(line.said.read_line() == "asked");
  site.output("condor_wait log");
  BOOST_TEST(process.ended());
  BOOST_TEST(logged_events(site, "log")[job] == "0 1 4 9");
}

BOOST_AUTO_TEST_CASE(a_held_job_stops_and_starts_afresh_when_released) {
  pool site;
  intercom line(site);
  const std::string job = site.submit("getenv = HOME\nlog = log", report_and_wait);
  const process_handle first = line.said_process();
  site.await("started", job);
  site.output("condor_hold -reason 'wrong input' -subcode 4 " + job);
  BOOST_TEST(site.output("condor_q -af JobStatus HoldReasonCode HoldReasonSubCode") == "5 1 4\n");
  BOOST_TEST(holds(site.output("condor_q -hold"), "wrong input"));
  site.output("condor_release " + job);
  line.said_process();
  BOOST_TEST(first.ended());
  line.told.write_line("");
  site.output("condor_wait log");
  BOOST_TEST(logged_events(site, "log")[job] == "0 1 4 12 13 1 5");
  BOOST_TEST(site.attribute(job, "NumJobStarts") == "2");
}

BOOST_AUTO_TEST_CASE(exit_policies_retry_and_hold) {
  pool site;
  run_job(site, "max_retries = 5", "echo >> tries; [ $(wc -l < tries) = 3 ]");
  BOOST_TEST(site.read("tries") == "\n\n\n");

  const std::string hopeless = site.submit("max_retries = 1", "exit 7");
  BOOST_TEST(site.await_end(hopeless).exit_code.value_or(-1) == 7);
  BOOST_TEST(site.attribute(hopeless, "NumJobStarts") == "2");

  const std::string crashed = site.submit(
      "on_exit_hold = ExitBySignal\non_exit_hold_reason = strcat(\"signal \", ExitSignal)", "kill -USR2 $$");
  BOOST_TEST(site.await_end(crashed).reason == fmt::format("signal {}", SIGUSR2));
  BOOST_TEST(site.attribute(crashed, "HoldReasonCode") == "3");
}

BOOST_AUTO_TEST_CASE(periodic_policies_see_the_current_run) {
  pool site({.knobs = "PERIODIC_EXPR_INTERVAL = 1"});
  const intercom line(site);
  const std::string job =
      site.submit("getenv = HOME\nperiodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 0",
                  report_and_wait);
  BOOST_TEST(holds(site.await_end(job).reason, "PeriodicRemove"));
}

BOOST_AUTO_TEST_CASE(a_job_left_in_the_queue_goes_only_by_force) {
  pool site;
  const std::string job = run_job(site, "executable = /bin/true\nleave_in_queue = TRUE");
  const std::string where = "condor_q -af JobStatus; echo and; condor_history -af JobStatus";
  BOOST_TEST(site.output(where) == "4\nand\n");
  BOOST_TEST(site.run("condor_rm -forcex " + job).status == 1);
  site.output("condor_rm " + job);
  BOOST_TEST(site.output(where) == "3\nand\n");
  site.output("condor_rm -forcex " + job);
  BOOST_TEST(site.output(where) == "and\n3\n");
}

BOOST_AUTO_TEST_CASE(cpu_time_and_peak_memory_of_children_are_in_the_ad_and_the_event) {
  pool site;
  // The kernel ends the loop after a second of CPU time, however busy the machine is. It counts that in
  // ticks, which overcharge a process that is often preempted.
  const std::string job = run_job(site, "log = log\nrequest_memory = 300",
                                  "dd if=/dev/zero of=/dev/null bs=90M count=1\n"
                                  "(ulimit -t 1; while :; do :; done); true");
  const double cpu =
      std::stod(site.attribute(job, "RemoteUserCpu")) + std::stod(site.attribute(job, "RemoteSysCpu"));
  BOOST_TEST(cpu > 0.5);
  const std::string memory = site.attribute(job, "MemoryUsage");
  BOOST_TEST(std::stoi(memory) >= 90);
  BOOST_TEST(std::stoi(memory) < 120);
  site.output("condor_wait log");
  BOOST_TEST(holds(site.output("tr -s ' ' < log"), fmt::format("Memory (MB) : {} 300 384", memory)));
}

BOOST_AUTO_TEST_SUITE_END()
