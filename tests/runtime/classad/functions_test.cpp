#include "tests/runtime/classad/helpers.hpp"

using namespace troupe::classad;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(built_in_functions)

BOOST_AUTO_TEST_CASE(conversions) {
  check_values({{R"(int("12.9 GB"))", "12"},
                {R"(int("9007199254740993"))", "9007199254740993"},
                {R"(int("GB"))", "error"},
                {"int(undefined)", "undefined"},
                {"floor(undefined)", "error"},
                {R"(real("-inf"))", R"(real("-INF"))"},
                {R"(bool("TRUE"))", "true"},
                {R"(bool("yes"))", "undefined"},
                {"string({1, x})", R"("{ 1,x }")"},
                {"isList(split(\"\"))", "true"},
                {"isReal(1, 2)", "error"},
                {"unknown()", "error"}});
}

BOOST_AUTO_TEST_CASE(arithmetic) {
  check_values({{"round(2.5)", "2"},
                {"round(3.5)", "4"},
                {"ceiling(-1.5)", "-1"},
                {"pow(-3, 3)", "-27"},
                {"pow(3, 39)", "4052555153018976267"},
                {"pow(4, 0.5)", "2.000000000000000E+00"},
                {"quantize(1025, 512)", "1536"},
                {"quantize(9, {2, 4})", "12"},
                {"quantize(9, {})", "9"},
                {"quantize(2.5, 2)", "4.000000000000000E+00"},
                {"random(3) < 3", "true"},
                {"random(0)", "error"}});
}

BOOST_AUTO_TEST_CASE(lists) {
  check_values({{"sum({1, undefined, 2 + 3})", "6"},
                {"avg({1, undefined, 2})", "1.500000000000000E+00"},
                {"max({1, 2.5, 3})", "3.000000000000000E+00"},
                {"min({true, 2})", "1"},
                {R"(member("B", {"a", "b"}))", "true"},
                {"identicalMember(1, {true, 1.0})", "false"},
                {R"(anyCompare(">", {1, 9}, 5))", "true"},
                {R"(allCompare(">", {}, 5))", "true"},
                {R"(anyCompare(">", {"x", 9}, 5))", "error"}});
}

BOOST_AUTO_TEST_CASE(strings) {
  check_values({{R"(strcat("n", 1, true))", R"("n1true")"},
                {R"(strcat("n", undefined))", "undefined"},
                {R"(join("+", 1, undefined, 2))", R"("1+2")"},
                {R"(join({"a", "b"}))", R"("ab")"},
                {R"(join("+", {undefined}))", "undefined"},
                {R"(substr("abcdef", -4, -1))", R"("cde")"},
                {R"(substr("abc", 9))", R"("")"},
                {R"(substr("abc", -9223372036854775808, 2))", R"("ab")"},
                {"toUpper(true)", R"("TRUE")"},
                {R"(strcmp("B", "a"))", "-1"},
                {R"(stricmp("B", "a"))", "1"}});
}

BOOST_AUTO_TEST_CASE(versions_sort_as_strverscmp_does) {
  const std::vector<std::string> rising{"000", "00",  "01",   "010", "09", "0",
                                        "1",   "1.9", "1.10", "9",   "10", "a"};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      const ad pair{{"a", rising[i]}, {"b", rising[j]}};
      BOOST_TEST(evaluate(parse_expr("versionLT(a, b)"), pair).is_true() == (i < j),
                 rising[i] << " " << rising[j]);
    }
  }
}

BOOST_AUTO_TEST_CASE(string_lists) {
  check_values({{R"(stringListSize(" a,, b c "))", "3"},
                {R"(stringListMax("-3, -2"))", "-2"},
                {R"(stringListAvg("1; 2.0", ";"))", "1.500000000000000E+00"},
                {R"(stringListMin(""))", "undefined"},
                {R"(stringListIMember("B c", "a | b C", "|"))", "true"},
                {R"(stringListMember("a", undefined))", "false"},
                {R"(stringListISubsetMatch("B,a", "A,b,c"))", "true"},
                {R"(stringListSubsetMatch("B,a", "a,b"))", "false"},
                {R"(stringListsIntersect("a;b", "c; b", ";"))", "false"},
                {R"(split("a,, b c"))", R"({ "a","","b","c" })"},
                {R"(splitSlotName("host"))", R"({ "","host" })"},
                {R"(splitUserName("a@b@c"))", R"({ "a","b@c" })"}});
}

BOOST_AUTO_TEST_CASE(regular_expressions) {
  check_values({{R"(regexp("^gpu\\d+$", "GPU12", "i"))", "true"},
                {R"(regexp("^gpu\\d+$", "GPU12"))", "false"},
                {R"(regexp("(", "x"))", "error"},
                {R"(regexp("", ""))", "true"},
                {R"x(regexps("(a)?(b)", "cbc", "<\\1\\2>"))x", R"("<b>")"},
                {R"(regexps("a", "a", "\\1"))", "error"},
                {R"(replace("o", "foo", "0"))", R"("f0o")"},
                {R"(replaceAll("x*", "axb", "-"))", R"("-a--b-")"},
                {R"(regexpMember("z", {"a", undefined}))", "undefined"},
                {R"(stringList_regexpMember("^B", "ab:bc", ":", "I"))", "true"}});
}

BOOST_AUTO_TEST_CASE(times) {
  check_values(
      {{R"(absTime("20240301T000000+0100") - relTime("1d"))", R"(absTime("2024-02-29T00:00:00+01:00"))"},
       {R"(absTime(strcat("1970-01-02 00:00:00", "Z")) - absTime(0))", R"(relTime("1+00:00:00"))"},
       {R"(relTime("1h 30m") / 4)", R"(relTime("22:30"))"},
       {"getMinutes(relTime(-150))", "-2"},
       {"splitTime(relTime(-61)).Minutes", "-1"},
       {"splitTime(absTime(0, -3600)).Year", "1969"},
       {R"(formatTime(absTime(0, 7200), "%a %H"))", R"("Thu 02")"},
       {R"(formatTime([Year = 2024; Month = 3; Day = 1], "%j"))", R"("061")"},
       {"formatTime(9223372036854775807)", "error"},
       {"interval(-3661)", R"("-1:01:01")"}});
}

BOOST_AUTO_TEST_CASE(arguments_and_environments) {
  check_values({{R"(listToArgs({"a b", "", "it's"}))", R"("a' 'b '' it''''s")"},
                {R"(listToArgs({"a b"}, 1))", "error"},
                {R"(argsToList("x'y z' ''"))", R"({ "xy z","" })"},
                {R"(argsToList("'a b", 1))", R"({ "'a","b" })"},
                {R"(argsToList("'a b"))", "error"},
                {R"(envV1ToV2("|B=x;y|A=1 2"))", R"("A=1' '2 B=x;y")"},
                {R"(mergeEnvironment("A=1", "B"))", "error"}});
}

BOOST_AUTO_TEST_CASE(functions_on_expressions) {
  const ad job =
      parse_ad("[Least = 8; Needs = Level >= Floor && Level >= Least; Total = Least + b + TARGET.a]");
  const ad slot = parse_ad("[Floor = 7; One = [Level = 9]; Two = [Level = 7]; Devices = {One, Two}]");
  check_values({{"countMatches(MY.Needs, TARGET.Devices)", "1"},
                {"evalInEachContext(Level + Floor, Devices)", "{ 16,14 }"},
                {"unparse(Total)", R"("Least + b + TARGET.a")"},
                {"unresolved(Total)", R"("b,a")"},
                {R"(unresolved(Total, "^A"))", "true"},
                {R"(eval("Least + Floor"))", "15"},
                {R"(eval("1 +"))", "error"},
                {R"(userMap("groups", "ada", "x", "none"))", R"("none")"}},
               job, &slot);
}

BOOST_AUTO_TEST_SUITE_END()
