// `troupe bench` as a command. The tests `bench` and `simulated_bench` run its workloads.
#include <csignal>

#include "actors/simulation/findings.hpp"
#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(bench_command, pool)

BOOST_AUTO_TEST_CASE(refuses_what_it_cannot_run) {
  BOOST_TEST(refused(run("troupe bench sprint"), "there is no workload 'sprint'"));
  BOOST_TEST(refused(run("troupe bench running --jobs 5"), "takes no --jobs"));
  BOOST_TEST(refused(run("troupe bench busy --nodes 0"), "--nodes must be from 1"));
  BOOST_TEST(refused(run("troupe bench busy --slots 10"), "200 nodes need at least as many slots"));
  write("knobs", "NEGOTIATOR_INTERVAL = often\n");
  BOOST_TEST(refused(run("TMPDIR=$PWD troupe bench busy --knobs knobs"), "NEGOTIATOR_INTERVAL"));
  BOOST_TEST(output("ls") == "knobs\n");
}

BOOST_AUTO_TEST_CASE(leaves_no_file_and_the_configured_pool_alone) {
  const std::string table = output(
      "TMPDIR=$PWD _CONDOR_NUM_CPUS=1 troupe bench completions --nodes 2 --slots 5 --jobs 20 --duration 1");
  BOOST_TEST(holds(table, "with simulated execute nodes"));
  BOOST_TEST(output("ls; condor_history -af ProcId; condor_q -af ProcId").empty());
  BOOST_TEST(output("troupe status -af Name | wc -l") == "1\n");
}

BOOST_AUTO_TEST_CASE(tidies_up_when_interrupted) {
  child_process bench(command("TMPDIR=$PWD exec troupe bench running --nodes 1 --slots 2 2>&1"));
  const std::vector<std::string> words = split_list(bench.await_output("\n"));
  const process_handle fleet(std::stoi(words.back()));
  bench.process().signal(SIGINT);
  BOOST_TEST(holds(bench.finish().out, "interrupted"));
  BOOST_TEST(fleet.ended());
  BOOST_TEST(output("ls").empty());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(a_percentile_is_one_of_the_samples) {
  std::vector<double> samples;
  for (int sample = 200; sample > 0; --sample) samples.insert(samples.end(), sample);
  BOOST_TEST(actors::simulation::percentile(samples, 0.99) == 198);
  BOOST_TEST(actors::simulation::percentile(samples, 1) == 200);
  BOOST_TEST(actors::simulation::percentile({7}, 0.5) == 7);
}
