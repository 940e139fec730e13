#include "runtime/classad/work.hpp"

#include "runtime/submit/match_macros.hpp"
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

BOOST_AUTO_TEST_CASE(copying_and_reading_count_as_steps) {
  const std::string long_text(100'000, 'x');
  folder.write("long", "#" + long_text);
  for (const char* line : {"A = $(A) y\n", "A += y\n", "include : long\n", "queue 0 from long\n"}) {
    std::string text = "A = " + long_text + "\n";
    for (int count = 0; count < 300; ++count) text += line;
    const classad::work_allowance narrower(100'000);
    BOOST_TEST(says(refusal(text + "queue"), "take more than the limit of 100000000 steps"));
  }
}

BOOST_AUTO_TEST_CASE(thousands_of_lines_may_append_to_one_value) {
  for (const char* start : {"A += ", "A = $(A) "}) {
    std::string text;
    for (int count = 0; count < 2000; ++count) text += fmt::format("{}{:060}\n", start, count);
    // Ten times the lines take a hundred times the steps.
    const classad::work_allowance hundredth(1'000'000);
    BOOST_TEST(job(text + "+Long = \"$(A)\"").string("Long").value().size() > 120'000U);
  }
}

BOOST_AUTO_TEST_CASE(all_of_a_jobs_match_macros_share_one_limit) {
  classad::ad wide{{"Text", std::string(1'000'000, 'x')}};
  for (int count = 0; count < 20; ++count) wide.set(fmt::format("A{}", count), "$$([size(Text)])");
  BOOST_TEST(says(submit::expand_match_macros(wide, {}).problem, "more than the limit of 2000000 steps"));
}

BOOST_AUTO_TEST_SUITE_END()
