#include "tests/runtime/classad/helpers.hpp"

using namespace troupe::classad;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(evaluation_rules)

BOOST_AUTO_TEST_CASE(logic_has_three_values) {
  check_values({{"undefined && false", "false"},
                {"undefined && 2", "undefined"},
                {"undefined || 0.5", "true"},
                {"false || undefined || false", "undefined"},
                {"undefined || error", "error"},
                {"0 && error", "false"},
                {"\"yes\" || true", "error"},
                {"!undefined", "undefined"},
                {"undefined ? 1 : 2", "undefined"},
                {"0 ? 1 : 0 ? 2 : 3", "3"},
                {"u ?: v ?: 4", "4"}});
}

BOOST_AUTO_TEST_CASE(numbers_promote_and_wrap) {
  check_values({{"7 / 2 * 2 + 7 % 2", "7"},
                {"true + 0.5", "1.500000000000000E+00"},
                {"-true", "error"},
                {"9223372036854775807 + 1", "-9223372036854775808"},
                {"-9223372036854775808 / -1", "9223372036854775807"},
                {"-9223372036854775808 % -1", "0"},
                {"5.0 % 2", "error"},
                {"-16 >> 2", "-4"},
                {"-16 >> 99", "-1"},
                {"-1 >>> 60", "15"},
                {"1 | 2 ^ 3 & 4 << 1", "3"},
                {"undefined + error", "error"}});
}

BOOST_AUTO_TEST_CASE(only_identity_sees_case_and_type) {
  check_values({{R"("Linux" == "LINUX")", "true"},
                {R"("Linux" is "LINUX")", "false"},
                {R"("a" < "AB")", "true"},
                {"2 == 2.0", "true"},
                {"2 is 2.0", "false"},
                {R"(2 == "2")", "error"},
                {"{} is {}", "error"}});
}

BOOST_AUTO_TEST_CASE(names_are_sought_outwards_and_then_in_the_target) {
  const ad job =
      parse_ad("[Size = 2; Both = 1; Box = [Size = 5; Up = parent.Size; Far = Cpus; Named = TARGET.Cpus]]");
  const ad slot = parse_ad("[Cpus = 8; Both = 9; Left = Cpus - Size; Back = TARGET.Both]");
  check_values({{"Both", "1"},
                {"Cpus", "8"},
                {"MY.Cpus", "undefined"},
                {"TARGET.Size", "undefined"},
                {"Left", "6"},
                {"other.Back", "1"},
                {"Box.Up", "2"},
                {"Box.Far", "undefined"},
                {"Box.Named", "8"},
                {"Box.Both", "1"},
                {"Box[\"Both\"]", "undefined"},
                {"size(TARGET)", "4"},
                {"{[n = Size], [m = 1], 3}.n", "{ 2,undefined,error }"}},
               job, &slot);
  check_values({{"TARGET.Cpus", "undefined"}, {"[Size = 7; n = .Size].n", "2"}}, job);
}

BOOST_AUTO_TEST_CASE(a_cycle_is_undefined) {
  const ad loop = parse_ad("[a = b + 1; b = a; l = {l[0]}; n = [x = n.x]; Ping = TARGET.Ping]");
  check_values({{"a", "undefined"}, {"l[0]", "undefined"}, {"n.x", "undefined"}, {"Ping", "undefined"}}, loop,
               &loop);
}

BOOST_AUTO_TEST_CASE(one_tree_on_both_sides_is_no_cycle) {
  const auto shared = std::make_shared<const ad>(parse_ad("[Sum = Own + (Last ? 0 : TARGET.Sum)]"));
  ad first = parse_ad("[Own = 1; Last = false]");
  ad second = parse_ad("[Own = 2; Last = true]");
  first.set_parent(shared);
  second.set_parent(shared);
  BOOST_TEST(*first.integer("Sum", &second) == 3);
}

BOOST_AUTO_TEST_CASE(a_match_needs_both_sides) {
  const ad job = parse_ad("[Owner = \"ada\"; Requirements = Memory >= 512; Rank = Memory / 2]");
  ad slot = parse_ad("[Memory = 1024; Requirements = Owner == \"ada\"; Rank = Missing]");
  BOOST_TEST(matches(job, slot));
  BOOST_TEST(rank(job, slot) == 512.0);
  BOOST_TEST(rank(slot, job) == 0.0);
  slot.erase("Requirements");
  BOOST_TEST(accepts(job, slot));
  BOOST_TEST(!matches(job, slot));
}

BOOST_AUTO_TEST_CASE(the_caller_may_give_the_time) {
  check_values({{"time()", "1000"}, {"CurrentTime - 1", "999"}, {"int(absTime())", "1000"}}, {}, nullptr,
               1000);
}

BOOST_AUTO_TEST_SUITE_END()
