#include <unistd.h>

#include <csignal>

#include "tests/bridge/beside_slurm.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(in_slurm, beside_slurm, *boost::unit_test::precondition(slurm_is_installed))

BOOST_AUTO_TEST_CASE(users_text_stays_text) {
  const std::string folder = "it's 100%j `touch x` #1";
  site.write(folder + "/in put", "fed\n");
  site.write("a=b.sh",
             "#!/usr/bin/perl\nprint map({\"[$_]\"} @ARGV, @ENV{'A', 'b.c', 'UID', 'status'}), <STDIN>;\n"
             "print STDERR $ENV{SLURM_CPUS_PER_TASK}; exit 137");
  const std::string job = submit("initialdir = " + folder + R"x(
executable = a=b.sh
input = in put
output = %j.out
error = %j.out.err
log = log
request_cpus = 2
request_memory = 200
batch_runtime = 61
batch_extra_submit_args = --comment="two `words`;"
+Arguments = strcat("'' 'a b;c' `id` * it''''s '", "\n", "#SBATCH --hold'")
environment = "A='`id` ''x'' ""y""' b.c=1 UID=u status=s"
)x");
  const job_event end = site.await_end(job);
  BOOST_TEST(end.reason == "");
  BOOST_TEST(end.exit_code.value_or(-1) == 137);
  BOOST_TEST(holds(site.read(folder + "/%j.out"), "[][a b;c][`id`][*][it's]["));
  BOOST_TEST(holds(site.read(folder + "/%j.out"), "#SBATCH --hold][`id` 'x' \"y\"][1][u][s]fed\n"));
  BOOST_TEST(site.read(folder + "/%j.out.err") == "2");
  site.output("condor_wait it*/log");
  BOOST_TEST(logged_events(site, folder + "/log").at(job) == "0 1 5");
  BOOST_TEST(slurm.output("squeue -h -t all -o '%m %l %k'") == "200M 2:00 two `words`;\n");
  BOOST_TEST(is_tidy());
}

BOOST_AUTO_TEST_CASE(files_move_and_each_failure_has_its_cause) {
  site.write("data/a.txt", "a\n");
  site.write("data/kept.txt", "k\n");
  const std::string moved = submit(
      "transfer_input_files = data/a.txt, data/kept.txt\ntransfer_output_remaps = \"b.txt = "
      "data/c.txt\"\noutput = out",
      "cat a.txt kept.txt > b.txt; echo more >> a.txt; echo said");
  const std::string missing = submit("transfer_output_files = none", "true");
  const std::string killed = submit("", "kill -9 $$");
  const std::string refused = submit("batch_queue = nowhere", "true");
  site.write("plain", "text");
  const std::string unrunnable = submit("executable = plain");
  BOOST_TEST(site.await_end(moved).exit_code.value_or(-1) == 0);
  BOOST_TEST(site.read("data/c.txt") + site.read("a.txt") + site.read("out") == "a\nk\na\nmore\nsaid\n");
  BOOST_TEST(!site.exists("kept.txt"));
  BOOST_TEST(holds(site.await_end(missing).reason, "none"));
  BOOST_TEST(site.attribute(missing, "HoldReasonCode") == "12");
  BOOST_TEST(site.await_end(killed).signal.value_or(-1) == SIGKILL);
  BOOST_TEST(holds(site.await_end(refused).reason, "Invalid partition"));
  BOOST_TEST(holds(site.await_end(unrunnable).reason, "no executable file"));
  BOOST_TEST(is_tidy());
}

BOOST_AUTO_TEST_CASE(removal_cancels_and_a_cancelled_job_is_held) {
  const std::string removed = submit("", "exec sleep 300");
  const std::string cancelled = submit("", "exec sleep 300");
  site.await("started", removed);
  site.await("started", cancelled);
  site.output("condor_rm " + removed);
  slurm.output("scancel " + split_list(site.attribute(cancelled, "GridJobId")).at(2));
  BOOST_TEST(site.await_end(removed).event == "removed");
  BOOST_TEST(holds(site.await_end(cancelled).reason, "cancelled in Slurm"));
  BOOST_TEST(slurm.output("squeue -h") == "");
  BOOST_TEST(is_tidy());
}

BOOST_AUTO_TEST_CASE(a_job_runs_once_if_the_server_dies_between_sbatch_and_the_commit) {
  intercom line(site);
  site.write("bin/sbatch", fmt::format("#!/bin/sh\n/usr/bin/sbatch \"$@\"; echo done > {}; sleep 300\n",
                                       (site / "said").native()));
  const std::string job = submit("", "echo ran >> runs; exit 3");
  line.said.read_line();
  site.kill_family();
  slurm.await("the job", [&] { return slurm.ended("FAILED") == 1; });
  // Nor does Slurm remember it any longer.
  site.write("bin/squeue", "#!/bin/sh\n");
  site.start_node();
  BOOST_TEST(site.await_end(job).exit_code.value_or(-1) == 3);
  BOOST_TEST(site.read("runs") == "ran\n");
}

BOOST_AUTO_TEST_CASE(a_job_runs_once_if_slurm_has_it_twice) {
  site.write("bin/sbatch",
             "#!/bin/sh\ncat > script; /usr/bin/sbatch \"$@\" < script; /usr/bin/sbatch \"$@\" < script\n");
  BOOST_TEST(site.await_end(submit("", "echo ran >> runs")).exit_code.value_or(-1) == 0);
  slurm.await("both copies", [&] { return slurm.ended() == 2; });
  BOOST_TEST(site.read("runs") == "ran\n");
}

BOOST_AUTO_TEST_CASE(a_job_that_slurm_has_lost_is_held) {
  site.write("bin/sbatch", "#!/bin/sh\necho 4711\n");
  BOOST_TEST(holds(site.await_end(submit("", "true")).reason, "vanished from Slurm, where it was job 4711"));
}

BOOST_AUTO_TEST_CASE(a_job_waits_while_slurm_takes_none) {
  slurm.output("scontrol update PartitionName=bench State=DRAIN");
  const std::string job = submit("", "true");
  slurm.await("the refusal",
              [&] { return site.attribute(job, "GridResourceUnavailableReason") != "undefined"; });
  BOOST_TEST(holds(site.attribute(job, "GridResourceUnavailableReason"), "partition not available"));
  BOOST_TEST(holds(site.run("troupe why " + job).out, "backing off"));
  slurm.output("scontrol update PartitionName=bench State=UP");
  BOOST_TEST(site.await_end(job).exit_code.value_or(-1) == 0);
}

BOOST_AUTO_TEST_CASE(a_preempted_job_runs_again_and_one_out_of_time_is_held) {
  const std::string job = submit("", "exec sleep 300");
  for (const std::string state : {"PREEMPTED", "TIMEOUT"}) {
    site.await("started", job);
    site.write("next", fmt::format("#!/bin/sh\n/usr/bin/squeue \"$@\" | sed s/CANCELLED/{}/\n", state));
    site.output("mkdir -p bin && mv next bin/squeue");
    slurm.output("scancel --partition=bench");
  }
  BOOST_TEST(holds(site.await_end(job).reason, "time limit"));
  BOOST_TEST(site.attribute(job, "NumJobStarts") == "2");
}

BOOST_AUTO_TEST_CASE(a_node_with_root_calls_slurm_as_the_owner) {
  if (::geteuid() != 0) return fmt::print("skipped: a test of a node with root, which needs root\n");
  pool shared({.knobs = "BRIDGE_ENVIRONMENT = PATH " + slurm.variable(), .with_root = true});
  run_job(shared, "universe = grid\ngrid_resource = batch slurm\noutput = seen",
          "id -un; echo ${HOME:-no home}");
  BOOST_TEST(shared.read("seen") == shared.user().name + "\nno home\n");
}

BOOST_AUTO_TEST_SUITE_END()
