#include <csignal>

#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/match_macros.hpp"
#include "runtime/submit/signals.hpp"
#include "tests/runtime/submit/submit_fixture.hpp"

using namespace troupe;
using namespace troupe::submit;
using testing::submit_fixture;
using testing::words;

BOOST_FIXTURE_TEST_SUITE(job_values, submit_fixture)

void check_words(const words& got, const words& wanted) {
  BOOST_TEST(got == wanted, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(both_syntaxes_of_arguments) {
  check_words(parse_arguments(R"(it's  \"x\" a\b)"), {"it's", "\"x\"", "a\\b"});
  check_words(parse_arguments(R"("'' a'b c'd ""e"" '''' \")"), {"", "ab cd", "\"e\"", "'", "\\"});
  for (const char* bad : {R"(a "b")", R"("a)", R"("a" b)", R"("'a")"}) {
    BOOST_TEST(says(refusal_of([bad] { parse_arguments(bad); }), "quote"));
  }
  check_words(arguments_of({{"Args", "old"}, {"Arguments", "new"}}), {"new"});
  check_words(arguments_of({{"Args", "'o ld'"}, {"Arguments", {}}}), {"'o", "ld'"});
}

BOOST_AUTO_TEST_CASE(both_syntaxes_of_environment) {
  check_words(parse_environment("A=1; B= x y ;A=2;C=;"), {"A=2", "B= x y ", "C="});
  check_words(parse_environment(R"("A='x y' B=a;b=c")"), {"A=x y", "B=a;b=c"});
  BOOST_TEST(says(refusal_of([] { parse_environment(R"("A=x y")"); }), "'y' is not of the form"));
  check_words(environment_of({{"Env", "P=$$(CondorScratchDir)/a:$$(condorscratchdir)"}}, "/s d"),
              {"P=/s d/a:/s d"});
}

BOOST_AUTO_TEST_CASE(lists_and_remaps) {
  check_words(parse_file_list(" a b ,c/,, "), {"a b", "c/"});
  const std::vector<output_remap> wanted{{"a b", "/x/a"}, {"c;=", "d=e\\f"}};
  BOOST_TEST((parse_remaps(R"(a b = /x/a ;; c\;\= = d=e\f;)") == wanted));
  BOOST_TEST(says(refusal_of([] { parse_remaps("a = b; c"); }), "'c'"));
  BOOST_TEST(url_scheme("box+work://a") == "box+work");
  BOOST_TEST(url_scheme("dir/a://b").empty());
  BOOST_TEST(path_from("/a/", "b//c/") == "/a/b/c/");
}

BOOST_AUTO_TEST_CASE(signals_by_name_or_number) {
  BOOST_TEST(signal_of({{"KillSig", "SIGUSR1"}}, "KillSig").value() == SIGUSR1);
  BOOST_TEST(signal_of({{"KillSig", SIGQUIT}}, "KillSig").value() == SIGQUIT);
  BOOST_TEST(!signal_of({}, "KillSig"));
  BOOST_TEST(!signal_number("0"));
}

BOOST_AUTO_TEST_CASE(match_macros_take_the_machines_values) {
  classad::ad matched = job(
      "arguments = $$(Name) $$(Memory) $$(Disk:none) $$([TARGET.Memory / RequestCpus]) $$(DOLLARDOLLAR)(x)\n"
      "request_cpus = 2\n+Label = strcat(\"on $$(Name)\", Memory)");
  BOOST_TEST(has_match_macros(matched));
  BOOST_TEST(!has_match_macros(job("arguments = $$ $HOME")));
  const match_expansion filled = expand_match_macros(matched, {{"Name", "n\"1"}, {"Memory", 64}});
  BOOST_TEST(filled.problem == "");
  matched.update(filled.changes);
  check_words(arguments_of(matched), {"n\"1", "64", "none", "32", "$$(x)"});
  BOOST_TEST(value(matched, "strcat(Label, MATCH_Memory)", "[Memory = 1]") == R"("on n\"1164")");
}

BOOST_AUTO_TEST_CASE(a_match_macro_without_a_value_is_reported) {
  classad::ad held = job("output = $$(Rack)");
  const std::string problem = expand_match_macros(held, {}).problem;
  BOOST_TEST(says(problem, "$$(Rack)"));
  held.update({{"LastHoldReason", problem}, {"Out", "fixed"}});
  BOOST_TEST(expand_match_macros(held, {}).problem == "");
  BOOST_TEST(says(expand_match_macros(job("output = $$([Rack + 1])"), {}).problem, "Rack + 1"));
}

BOOST_AUTO_TEST_SUITE_END()
