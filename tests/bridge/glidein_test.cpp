#include <csignal>

#include "cli/glidein/demand.hpp"
#include "tests/bridge/beside_slurm.hpp"

using namespace troupe;
using namespace troupe::testing;

namespace {

struct with_glideins : beside_slurm {
  child_process start_factory(const std::string& options) const {
    return site.start(fmt::format("env {} TMPDIR={} troupe glidein --interval 1 {}", slurm.variable(),
                                  site.folder().native(), options));
  }
  std::size_t in_slurm() const { return split_list(slurm.output("squeue -h -o %i")).size(); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(glideins, with_glideins, *boost::unit_test::precondition(slurm_is_installed))

BOOST_AUTO_TEST_CASE(one_arrives_runs_what_can_end_in_time_and_leaves_when_idle) {
  const std::string too_long = site.submit("executable = /bin/true\nallowed_execute_duration = 7200");
  const std::string too_large = site.submit("executable = /bin/true\nrequest_cpus = 3");
  site.submit("output = out.$(Process)\n+MaxRuntime = 60\nqueue 6",
              "grep -E '^(IsGlidein|BrokerAddress) ' $_CONDOR_MACHINE_AD");
  child_process factory = start_factory("--max 1 --cpus 2 --time 1h --idle 3 --exit-when-idle");
  for (int ended = 0; ended < 6; ++ended) BOOST_TEST(site.await("terminated").exit_code.value_or(-1) == 0);
  BOOST_TEST(holds(site.read("out.5"), "IsGlidein = true"));
  BOOST_TEST(holds(site.read("out.5"), "BrokerAddress = "));

  const outcome told = factory.finish();
  BOOST_TEST(told.status == 0, told.err);
  BOOST_TEST(holds(told.out, "Glidein 1 has arrived"));
  BOOST_TEST(holds(told.out, "Glidein 1 has left"));
  BOOST_TEST(slurm.output("squeue -h -t all -o '%i %T %C %m %l'") == "1 COMPLETED 2 4G 1:00:00\n");
  BOOST_TEST(site.attribute(too_long, "NumJobStarts") + site.attribute(too_large, "NumJobStarts") == "00");
  BOOST_TEST(site.output("condor_status -af Name") == "");
  BOOST_TEST(site.output("find . -name 'tmp.*' -o -name '*.code'") == "");
}

BOOST_AUTO_TEST_CASE(one_near_its_time_limit_gives_its_job_back) {
  const std::string job = site.submit("", "exec sleep 300");
  child_process factory = start_factory("--max 1 --time 12s");
  site.await("started", job);
  factory.process().signal(SIGTERM);
  BOOST_TEST(holds(factory.finish().out, "still running: 1"));
  site.await("evicted", job);
  slurm.await("the glidein to leave", [&] { return slurm.ended() == 1; });
  BOOST_TEST(site.attribute(job, "JobStatus") == "1");
}

BOOST_AUTO_TEST_CASE(the_cap_holds_across_a_crash_and_waiting_ones_go_with_the_command) {
  site.submit("executable = /bin/true\nqueue 50");
  const std::string options = "--max 3 --sbatch=--hold";
  {
    child_process first = start_factory(options);
    first.await_output("Glidein 3 is submitted");
    BOOST_TEST(refused(start_factory(options).finish(), "another 'troupe glidein'"));
    first.process().signal(SIGKILL);
    first.finish();
  }
  child_process second = start_factory(options);
  slurm.output("scancel 1");
  second.await_output("Glidein 4 is submitted");
  BOOST_TEST(in_slurm() == 3U);
  second.process().signal(SIGINT);
  BOOST_TEST(second.finish().status == 0);
  BOOST_TEST(in_slurm() == 0U);
  BOOST_TEST(site.output("find . -name '*.code'") == "");
}

BOOST_AUTO_TEST_CASE(what_will_not_do_is_refused) {
  site.submit("executable = /bin/true");
  BOOST_TEST(refused(start_factory("--partition nowhere").finish(), "Invalid partition"));
  BOOST_TEST(refused(start_factory("--memory lots").finish(), "--memory lots"));
  BOOST_TEST(refused(start_factory("--max 0").finish(), "--max 0"));
  BOOST_TEST(refused(start_factory("--set 'START = ('").finish(), "START"));
  BOOST_TEST(refused(pool({.personal = true}).run("troupe glidein"), "TROUPE_CONFIG"));
  BOOST_TEST(site.output("find . -name '*.code'") == "");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(demand_packs_jobs_into_the_room_that_is_left_and_then_into_new_glideins) {
  const auto slot = [](int cpus) {
    return classad::ad{{"Cpus", cpus}, {"Memory", 1000}, {"Disk", 1000}, {"Requirements", true}};
  };
  const auto job = [](int cpus, int memory, bool willing = true) {
    return classad::ad{{"RequestCpus", cpus}, {"RequestMemory", memory}, {"Requirements", willing}};
  };
  cli::glidein::demand waiting({slot(1)}, slot(4), 0);
  for (const classad::ad& each : {job(1, 1), job(5, 1), job(1, 1001), job(1, 1, false)}) waiting.add(each);
  BOOST_TEST(waiting.wanted() == 0);
  for (const classad::ad& each : {job(3, 100), job(2, 600), job(1, 900), job(2, 400)}) waiting.add(each);
  BOOST_TEST(waiting.wanted() == 2);
  waiting.add(job(1, 1));
  BOOST_TEST(waiting.wanted() == 3);
}
