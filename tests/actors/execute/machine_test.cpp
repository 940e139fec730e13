#include "actors/protocol/collector_messages.hpp"
#include "actors/protocol/peek_messages.hpp"
#include "tests/actors/link/small_pool.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(machines)

BOOST_AUTO_TEST_CASE(jobs_that_start_about_the_same_time_share_a_report) {
  pool site("NUM_CPUS = 20\nMEMORY = 40000\nDISK = 100000000");
  site.host.usual.runs_for = 1h;
  for (int job = 0; job < 20; ++job) {
    site.submit("queue");
    site.pass(10ms);
  }
  const std::size_t reports = site.sent<actors::machine_report>();
  site.pass(3s);
  BOOST_TEST(site.sent<actors::machine_report>() - reports <= 2U);
  BOOST_TEST(std::ranges::count_if(site.slots(),
                                   [](const classad::ad& slot) { return slot.contains("JobId"); }) == 20);
}

BOOST_FIXTURE_TEST_CASE(only_the_holder_of_a_claim_gets_a_question_through_to_its_slot, managed_pool) {
  pool& submit = net.add("submit", "SCHEDD", "SCHEDD_INDEX = 1");
  pool& stranger = net.add("stranger", "SCHEDD", "SCHEDD_INDEX = 2");
  pool& worker = net.add("worker", "STARTD");
  start_job(submit, worker);
  actors::claim_id claim = 0;
  for (const classad::ad& slot : manager.slots())
    claim |= static_cast<actors::claim_id>(slot.integer("TroupeClaim").value_or(0));
  const auto cause_for = [&](pool& asking, job_id job) -> std::string {
    try {
      asking.await_answer(
          asking.ask({worker.id(), actors::names::machine}, actors::peek_output{.claim = claim, .job = job}));
      return "";
    } catch (const refused& answer) {
      return answer.what();
    }
  };
  BOOST_TEST(cause_for(stranger, {1, 0}) == "the machine no longer has the claim");
  BOOST_TEST(cause_for(submit, {1, 1}) == "the job is not running there");
  // A scripted keeper, like one of an older release, does not say that it answers.
  BOOST_TEST(cause_for(submit, {1, 0}) == "the job was started by a release that cannot show its output");
  check_one_clean_run(submit, worker);
}

BOOST_AUTO_TEST_SUITE_END()
