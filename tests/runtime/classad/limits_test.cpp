#include "runtime/classad/limits.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/classad/work.hpp"
#include "tests/runtime/classad/helpers.hpp"

using namespace troupe::classad;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(limits)

/// a0 = `first`, and each of a1 to a`count` is `step` with the one before it in place of each @.
ad ladder(std::string_view first, std::string_view step, int count) {
  ad rungs{{"a0", parse_expr(first)}};
  for (int i = 1; i <= count; ++i) {
    std::string text;
    for (const char c : step) text += c == '@' ? "a" + std::to_string(i - 1) : std::string(1, c);
    rungs.set("a" + std::to_string(i), parse_expr(text));
  }
  return rungs;
}

BOOST_AUTO_TEST_CASE(long_chains_are_not_deep) {
  for (const auto* link : {"x == 1 || ", "0 + ", "x == 1 ? 0 : ", "nothing ?: "}) {
    const auto text = repeated(link, 10'000) + "true";
    const expr chain = parse_expr(text);
    BOOST_TEST(evaluate(chain, {{"x", 2}}).is_true(), link);
    BOOST_TEST((to_string(chain) == text), link);
  }
}

BOOST_AUTO_TEST_CASE(deep_nesting_is_refused) {
  for (const auto* level : {"(", "{", "[a=", "f(", "!", "a[", "a?", "a||b&&c==d+("}) {
    BOOST_TEST(refusal_of([&] { parse_expr(repeated(level, 100'000)); }).find("nested more than 500") !=
                   std::string::npos,
               level);
  }
  BOOST_TEST(refusal_of([] { parse_expr("a" + repeated(".a", 100'000)); }) != "accepted");
  BOOST_TEST(refusal_of([] { parse_json(repeated("[", 100'000)); }) ==
             "the JSON is nested more than 500 levels deep");
}

BOOST_AUTO_TEST_CASE(the_deepest_expression_works_and_fits_in_a_reply) {
  for (const auto* brackets : {"()", "{}"}) {
    const ad job{{"a", parse_expr(std::string(max_nesting, brackets[0]) + "1" +
                                  std::string(max_nesting, brackets[1]))}};
    BOOST_TEST(!job.evaluate("a").is_error());
    BOOST_CHECK(nested_ads(parse_json_ad(R"({"jobs": [)" + to_json(job) + "]}"), "jobs").at(0) == job);
  }
}

BOOST_AUTO_TEST_CASE(endless_evaluation_ends_in_an_error) {
  BOOST_TEST(*ladder("0", "@ + 1", 400).integer("a400") == 400);
  BOOST_TEST(ladder("0", "@ + 1", 2000).evaluate("a2000").is_error());
  BOOST_TEST(ladder("\"x\"", "strcat(@, @)", 60).evaluate("a60").is_error());
  BOOST_TEST(ladder("\"xx\"", R"(replaceAll(".+", @, "\\0\\0\\0\\0"))", 40).evaluate("a40").is_error());
  check_values({{"isError(eval(again))", "error"}}, {{"again", "eval(again)"}});
}

BOOST_AUTO_TEST_CASE(a_pattern_cannot_backtrack_for_ever) {
  const ad texts{{"short", repeated("a", 60) + "!b"}, {"long", repeated("ab", 5'000)}};
  check_values({{R"(regexp("(a+)+b", short))", "error"}, {R"(regexp("^(a|b)*$", long))", "true"}}, texts);
}

BOOST_AUTO_TEST_CASE(a_meter_counts_the_steps_of_many_evaluations) {
  const expr sum = parse_expr("1 + 2");
  const work_meter meter;
  for (int i = 0; i < 10; ++i) evaluate(sum);
  BOOST_TEST(meter.steps() == 30);
}

BOOST_AUTO_TEST_CASE(evaluations_share_an_allowance) {
  const expr sum = parse_expr("1 + 2");
  {
    const work_allowance outer(6);
    {
      const work_allowance inner(1000);
      BOOST_TEST(evaluate(sum).is_true());
      BOOST_TEST(evaluate(sum).is_true());
      BOOST_TEST(!inner.is_used_up());
      BOOST_TEST(evaluate(sum).is_error());
      BOOST_TEST(inner.is_used_up());
    }
    BOOST_TEST(outer.is_used_up());
    BOOST_TEST(evaluate(sum).is_error());
  }
  BOOST_TEST(evaluate(sum).is_true());
}

BOOST_AUTO_TEST_SUITE_END()
