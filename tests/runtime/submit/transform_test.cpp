#include "runtime/submit/transform.hpp"

#include <boost/test/unit_test.hpp>

#include "runtime/classad/work.hpp"
#include "runtime/submit/user_maps.hpp"

using namespace troupe;

BOOST_AUTO_TEST_SUITE(transforms)

submit::footprint apply_rule(const std::string& rule, classad::ad& job) {
  submit::footprint touched;
  submit::transform(config::settings::from_text("T = " + rule), "T", {}).apply(job, 0, touched);
  return touched;
}

BOOST_AUTO_TEST_CASE(a_footprint_holds_all_that_can_change_the_outcome) {
  classad::ad job{{"A", 2}};
  BOOST_TEST(apply_rule("EVALSET B [x = 1].A", job).includes("A"));
  BOOST_TEST(job.integer("B").value() == 2);
  BOOST_TEST(apply_rule("SET B $INT(random(10))", job).includes("ProcId"));
  BOOST_TEST(!apply_rule("EVALSET B A + 1", job).includes("ProcId"));
}

BOOST_AUTO_TEST_CASE(only_a_draw_keeps_jobs_from_sharing_a_pass) {
  classad::ad job{{"RandomSeed", 7}, {"Formula", "random(10)"}};
  for (const char* rule :
       {"SET B $RANDOM_CHOICE(1, 2)", "SET B $RANDOM_INTEGER(1, 2)", "SET B $REAL(Random())",
        "SET B $EVAL($(MY.Formula))", "SET B \"$CHOICE(random(2), x, y)\"", "EVALSET B random(10)",
        "REQUIREMENTS $INT(random(2))"}) {
    BOOST_TEST(apply_rule(rule, job).includes("ProcId"), rule);
  }
  for (const char* rule : {"COPY RandomSeed B", "SET B \"$STRING(random_forest)\"", "SET B random(10)",
                           "SET B $INT(MY.RandomSeed)", "SET B $INT(time())"}) {
    BOOST_TEST(!apply_rule(rule, job).includes("ProcId"), rule);
  }
}

BOOST_AUTO_TEST_CASE(of_sources_with_one_new_name_the_last_in_the_alphabet_wins) {
  classad::ad job{{"Source_z", 1}, {"Source_a", 2}};
  apply_rule("COPY /^Source_/ Chosen", job);
  BOOST_TEST(job.integer("Chosen").value() == 1);
}

BOOST_AUTO_TEST_CASE(a_user_maps_patterns_count_towards_the_limit_of_an_evaluation) {
  const submit::user_maps maps(
      config::settings::from_text("SCHEDD_CLASSAD_USER_MAP_NAMES = M\nCLASSAD_USER_MAPDATA_M = * /^a*$/ g"));
  const classad::user_map_scope scope(maps);
  const classad::ad job{{"U", std::string(100'000, 'a')}};
  std::string calls = "0";
  for (int count = 0; count < 40; ++count) calls += R"( + size(userMap("M", U)))";
  BOOST_TEST(evaluate(classad::parse_expr(R"(userMap("M", U))"), job).text() == "g");
  const classad::work_meter meter;
  BOOST_TEST(evaluate(classad::parse_expr(calls), job).is_error());
  BOOST_TEST(meter.steps() < 2'200'000);
}

BOOST_AUTO_TEST_CASE(a_comment_in_a_user_map_names_no_group) {
  const submit::user_maps maps(
      config::settings::from_text("SCHEDD_CLASSAD_USER_MAP_NAMES = M\nCLASSAD_USER_MAPDATA_M @=end\n* ada a, "
                                  "b # left c\n* bob \"d\"\t# new\n@end"));
  BOOST_TEST(maps.groups_of("M", "ada").value() == "a, b");
  BOOST_TEST(maps.groups_of("M", "bob").value() == "d");
}

BOOST_AUTO_TEST_SUITE_END()
