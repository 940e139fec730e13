#include <fmt/format.h>

#include <filesystem>

#include "tests/runtime/config/fixtures.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(macros, macro_table)

BOOST_AUTO_TEST_CASE(plain_references) {
  values = {{"Fruit", "pear"}, {"empty", ""}, {"kind", "fruit"}, {"bowl", "a $(FRUIT)"}, {"size_pear", "3"}};
  BOOST_TEST(expand("$(bowl), [$(missing)]") == "a pear, []");
  BOOST_TEST(expand("$(fruit:x) $(empty:x) $(missing:--fast) $(missing:$(fruit)) $(missing:f(1:2))") ==
             "pear x --fast pear f(1:2)");
  BOOST_TEST(expand("$($(kind)) $(size_$(fruit):0) $(size_$(missing:fig):0)") == "pear 3 0");
}

BOOST_AUTO_TEST_CASE(what_is_no_macro_stays) {
  values = {{"n", "4"}};
  for (const char* text : {"$5 and $", "${HOME} $HOME", "$$(Memory)", "$$(GPUs:0)", "$(date +%s)", "$(n",
                           "$int(n)", "$OTHER(n)"}) {
    BOOST_TEST(expand(text) == text);
  }
  BOOST_TEST(expand("$$([Cpus * $(n)]) $(seq 1 $(n)) $$$(n)") == "$$([Cpus * 4]) $(seq 1 4) $$4");
  BOOST_TEST(expand("$(DOLLAR)(n) $(dollar)$(DOLLAR)") == "$(n) $$");
}

BOOST_AUTO_TEST_CASE(a_source_learns_every_name_that_was_read) {
  values = {{"a", "$(b)"}, {"n", "$(c:1)"}};
  expand("$(a) $INT(n) $(a:$(unread))");
  BOOST_TEST(asked == (std::vector<std::string>{"a", "b", "n", "c", "a", "b"}),
             boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(numbers_and_formats) {
  values = {
      {"n", "6 * 7"}, {"r", "-2.9"}, {"padded", "010"}, {"word", "toUpper(\"ab\")"}, {"items", "{1, 2}"}};
  BOOST_TEST(expand("$INT(n) $INT(r) $INT(padded) $INT(max({1, 5})) $INT($(n) + 1)") == "42 -2 10 5 43");
  BOOST_TEST(expand("$INT(n,%04d)|$INT(n,%lx)|$INT(n, %-4d%%)") == "0042|2a| 42  %");
  BOOST_TEST(expand("$REAL(r) $REAL(n) $REAL(r,%.2f) $REAL(n,%g)") == "-2.9 42 -2.90 42.0");
  BOOST_TEST(expand("$STRING(word) $STRING(word,<%3s>) $STRING(n)") == "AB < AB> 6 * 7");
  BOOST_TEST(expand("$EVAL(word) $EVAL(n) $EVAL(items) $EVAL(1 > 2)") == "AB 42 { 1,2 } false");
  BOOST_TEST(refuses([&] { expand("$INT(word)"); }, "does not evaluate to an integer"));
  for (const char* format : {"%s", "%n", "%d%d", "none", "%*d", "%1$d", "%99999d", "%"}) {
    BOOST_TEST(refuses([&] { expand(fmt::format("$INT(n,{})", format)); }, "needs one conversion"));
  }
}

BOOST_AUTO_TEST_CASE(substrings_and_choices) {
  values = {{"s", "abcdef"}, {"two", "1 + 1"}, {"modes", "a, b c, $(s)"}, {"single", "x"}};
  BOOST_TEST(
      expand("$SUBSTR(s, two)|$SUBSTR(s,0,-2)|$SUBSTR(s,-1)|$SUBSTR(s,4,-3)|$SUBSTR(s,9)|$SUBSTR(no,1)") ==
      "cdef|abcd|f|||");
  BOOST_TEST(expand("$CHOICE(1, modes)|$CHOICE(two, modes)|$CHOICE(0, x, y)|$CHOICE(1, $(modes))") ==
             "b c|abcdef|x|b c");
  BOOST_TEST(refuses([&] { expand("$CHOICE(3, modes)"); }, "index 3 is out of range"));
  BOOST_TEST(refuses([&] { expand("$CHOICE(0, absent)"); }, "no list is named absent"));
  BOOST_TEST(expand("$RANDOM_CHOICE(single) $RANDOM_CHOICE(other)") == "x other");
}

BOOST_AUTO_TEST_CASE(random_values_cover_their_range_and_no_more) {
  std::set<std::string> seen;
  for (int i = 0; i < 500; ++i) seen.insert(expand("$RANDOM_INTEGER(-2, 3, 2)$RANDOM_CHOICE(a, b)"));
  BOOST_TEST(seen == (std::set<std::string>{"-2a", "-2b", "0a", "0b", "2a", "2b"}),
             boost::test_tools::per_element());
  BOOST_TEST(to_integer(expand("$RANDOM_INTEGER(-9223372036854775808, 9223372036854775807)")).has_value());
  BOOST_TEST(refuses([&] { expand("$RANDOM_INTEGER(2, 1)"); }, "above the maximum"));
}

BOOST_AUTO_TEST_CASE(parts_of_paths) {
  values = {{"f", "\"/a/b/c/in.tar.gz\""}, {"bare", ".profile"}, {"dos", "x\\y.txt"}, {"name", "bare"}};
  const std::pair<const char*, const char*> cases[] = {
      {"$F(f)", "/a/b/c/in.tar.gz"},
      {"$Fp(f)", "/a/b/c/"},
      {"$Fpb(f)", "/a/b/c"},
      {"$Fd(f)", "c/"},
      {"$Fddb(f)", "b/c"},
      {"$Fddddddd(f)", "/a/b/c/"},
      {"$Fdn(f)", "c/in.tar"},
      {"$Fpn(f)", "/a/b/c/in.tar"},
      {"$Fx(f)", ".gz"},
      {"$Fxb(f)", "gz"},
      {"$Fqn(f)", "\"in.tar\""},
      {"$Fqanx(f)", "'in.tar.gz'"},
      {"$Fwp(f)", "\\a\\b\\c\\"},
      {"$Fu(dos)", "x/y.txt"},
      {"$Fn(bare)|$Fx(bare)|$Fdb(bare)", ".profile||"},
      {"$Fn(/tmp/run.exe)", "run"},
      {"$Fn($(name))", "bare"},
      {"$DIRNAME(f)", "/a/b/c/"},
      {"$BASENAME(f, .TAR.gz)", "in"},
      {"$BASENAME(f, .zip)", "in.tar.gz"},
  };
  for (const auto& [text, expected] : cases)
    BOOST_TEST(expand(text) == expected, text << " gave " << expand(text));
  BOOST_TEST(expand("$Ff(./x.txt)") == (std::filesystem::current_path() / "x.txt").string());
}

BOOST_AUTO_TEST_CASE(the_environment_is_reached_only_through_the_surroundings) {
  const scoped_variable set("TROUPE_TEST_SET", "here");
  BOOST_TEST(expand("$ENV(TROUPE_TEST_SET) $ENV(TROUPE_TEST_UNSET) $ENV(TROUPE_TEST_UNSET:else)") ==
             "here UNDEFINED else");
  for (const char* text : {"$ENV(TROUPE_TEST_SET)", "$Ff(x)"}) {
    BOOST_TEST(refuses([&] { config::expand(text, *this, config::sealed_surroundings()); }, "cannot"));
  }
}

BOOST_AUTO_TEST_CASE(runaway_expansions_are_refused) {
  values = {{"a", "$(b)"}, {"b", "$INT(a)"}, {"big0", std::string(1000, 'x')}, {"nil0", ""}};
  for (int i = 1; i < 60; ++i) {
    for (const char* stem : {"big", "nil"})
      values[fmt::format("{}{}", stem, i)] = fmt::format("$({0}{1})$({0}{1})", stem, i - 1);
  }
  BOOST_TEST(refuses([&] { expand("$(a)"); }, "leads back to itself"));
  BOOST_TEST(refuses([&] { expand("$(big59)"); }, "limit of 16 MiB"));
  BOOST_TEST(refuses([&] { expand("$(nil59)"); }, "more than the limit"));
  BOOST_TEST(refuses([&] { expand(repeated("$(", 100'000)); }, "nest deeper"));
  BOOST_TEST(expand("$(big12)").size() == 4'096'000U);
  BOOST_TEST(expand(repeated("$Fn(x", 150) + repeated(")", 150)) == repeated("x", 150));
}

BOOST_AUTO_TEST_SUITE_END()
