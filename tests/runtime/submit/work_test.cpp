#include "runtime/classad/work.hpp"

#include "tests/runtime/submit/submit_fixture.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(work, submit_fixture)

BOOST_AUTO_TEST_CASE(a_description_that_takes_too_many_steps_is_refused) {
  std::string macros = "m0 = $(Process)\n";
  for (int level = 1; level <= 12; ++level)
    macros += fmt::format("m{0} = $(m{1})$(m{1})\n", level, level - 1);
  const std::string search =
      R"(e = regexp("(a+)+b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!b"))";
  for (const std::string& text : {macros + "arguments = $(m12)\nqueue 100000",
                                  search + "\n+A = $EVAL(e)\nqueue", search + "\nif $INT(e)\nendif\nqueue"}) {
    // The real limit would take seconds to reach.
    const classad::work_allowance narrower(100'000);
    BOOST_TEST(says(refusal(text), "take more than the limit of 100000000 steps"));
  }
}

BOOST_AUTO_TEST_CASE(an_ordinary_job_takes_a_fraction_of_the_steps_that_it_adds) {
  const classad::work_meter meter;
  expand(
      "n = $(Process) * 2\narguments = $INT(n,%04d)\noutput = $(Process).out\nrequest_memory = $(n) + "
      "1\nqueue 200");
  BOOST_TEST(meter.steps() < 200 * 500);
}

BOOST_AUTO_TEST_SUITE_END()
