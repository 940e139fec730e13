#include "runtime/classad/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "runtime/classad/work.hpp"
#include "tests/runtime/classad/random_exprs.hpp"

using namespace troupe::classad;
using troupe::testing::random_exprs;

BOOST_AUTO_TEST_SUITE(tables)

constexpr std::int64_t noon = 1'000'000;

struct filled_table {
  explicit filled_table(std::vector<ad> content) : ads(std::move(content)), all(ads.size()) {
    std::iota(all.begin(), all.end(), 0);
    std::vector<const ad*> rows;
    rows.reserve(ads.size());
    for (const ad& each : ads) rows.push_back(&each);
    under_test.emplace(rows, noon);
  }

  value plain_answer(const ad& probe, const question& asked, row_id row) const {
    const ad& my = asked.my == side::probe ? probe : ads[row];
    const ad& target = asked.my == side::probe ? ads[row] : probe;
    return asked.attribute ? my.evaluate(*asked.attribute, &target, noon)
                           : evaluate(asked.tree, my, &target, noon);
  }

  /// The first difference from plain evaluation, or "".
  std::string difference(const ad& probe, const question& asked, const std::vector<row_id>& rows) {
    const std::vector<double> numbers = under_test->numbers(probe, asked, rows);
    std::vector<row_id> kept = rows;
    under_test->keep_true(probe, asked, kept);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const value expected = plain_answer(probe, asked, rows[index]);
      if (value(numbers[index]) == value(expected.as_real().value_or(NAN)) &&
          std::ranges::binary_search(kept, rows[index]) == expected.is_true()) {
        continue;
      }
      return fmt::format("{} of the {} is {}; probe {}, row {}",
                         asked.attribute ? asked.attribute->text() : to_string(asked.tree),
                         asked.my == side::probe ? "probe" : "row", to_string(expected),
                         to_string(value(probe)), to_string(value(ads[rows[index]])));
    }
    return "";
  }

  std::vector<ad> ads;
  std::vector<row_id> all;
  std::optional<table> under_test;
};

std::vector<ad> random_rows(random_exprs& random) {
  const ad usual = random.varied({}, 8);
  std::vector<ad> rows(4 + random.roll(20));
  const unsigned changes = random.roll(4);
  for (ad& each : rows) each = random.varied(usual, changes);
  return rows;
}

question random_question(random_exprs& random) {
  const side my = random.roll(2) == 0 ? side::probe : side::row;
  return random.roll(4) == 0 ? question::of_attribute(my, random.one_of("A", "B", "Requirements"))
                             : question::of_expr(my, random.expression(3));
}

BOOST_AUTO_TEST_CASE(answers_are_those_of_plain_evaluation_while_rows_change) {
  // Only endless recursion gets this far, and under a sanitizer its way to the greatest depth takes minutes.
  // Columns keep their own limit.
  const step_limit enough(3000);
  for (unsigned seed = 0; seed < 400; ++seed) {
    random_exprs random(seed);
    filled_table filled(random_rows(random));
    const std::array questions{random_question(random), random_question(random)};
    const ad usual = random.varied({{"Requirements", random.expression(3)}}, 4);
    for (int step = 0; step < 10; ++step) {
      const ad probe = random.varied(usual, random.roll(2));
      std::vector<row_id> rows = filled.all;
      std::erase_if(rows, [&](row_id) { return random.roll(5) == 0; });
      for (const question& asked : questions) {
        const std::string difference = filled.difference(probe, asked, rows);
        BOOST_TEST_REQUIRE(difference == "", "seed " << seed << ": " << difference);
      }
      const row_id changed = random.roll(filled.ads.size());
      filled.under_test->reread(changed, std::array{random.vary(filled.ads[changed])});
    }
  }
}

BOOST_AUTO_TEST_CASE(columns_of_numbers_overflow_and_round_as_single_values_do) {
  std::vector<ad> rows(9);
  for (int row = 0; row < 9; ++row) {
    rows[row] = {{"A", row - 4},
                 {"B", (row - 3) * 0.1},
                 {"C", row % 2 == 0},
                 {"D", row * 1'000'000'007LL},
                 {"E", (1LL << 53) - 20 + row}};
  }
  filled_table filled(rows);
  random_exprs random(1);
  for (int count = 0; count < 2000; ++count) {
    const auto asked = question::of_expr(side::row, random.expression(3));
    BOOST_TEST_REQUIRE(filled.difference({}, asked, filled.all) == "");
  }
  for (const char* text :
       {"D * D * D", "E + E + 1 - E - E", "-1.0 / (A * 0)", "-1 / (B * 0)", "C + C =?= 2", "B * 1e308 * 100"})
    BOOST_TEST(filled.difference({}, question::of_expr(side::row, parse_expr(text)), filled.all) == "");
}

BOOST_AUTO_TEST_CASE(rows_of_one_kind_give_one_answer) {
  std::size_t rows_spared = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    random_exprs random(seed);
    filled_table filled(random_rows(random));
    const ad probe = random.varied({}, 4);
    const question asked = random_question(random);
    filled.under_test->distinguish(probe, {&asked, 1});
    std::map<row_id, value> answers;
    for (const row_id row : filled.all) {
      const value answer = filled.plain_answer(probe, asked, row);
      BOOST_TEST_REQUIRE((answers.emplace(filled.under_test->kinds()[row], answer).first->second == answer),
                         "seed " << seed);
    }
    BOOST_TEST_REQUIRE(answers.size() == filled.under_test->kind_count());
    rows_spared += filled.all.size() - answers.size();
  }
  BOOST_TEST(rows_spared > 1000U);
}

BOOST_AUTO_TEST_CASE(thousands_of_rows_may_each_have_an_expression_of_their_own) {
  std::vector<ad> rows(2500);
  for (std::size_t row = 0; row < rows.size(); ++row)
    rows[row] = {{"Size", row}, {"Start", parse_expr(fmt::format("TARGET.Need < {}", row % 100))}};
  filled_table filled(rows);
  const auto asked = question::of_expr(side::probe, parse_expr("Start && Size % Need == 0"));
  BOOST_TEST(filled.difference({{"Need", 40}}, asked, filled.all) == "");
}

BOOST_AUTO_TEST_CASE(an_expression_that_doubles_for_ever_is_still_an_error) {
  ad probe{{"A0", parse_expr("TARGET.Size")}};
  for (int level = 1; level < 60; ++level)
    probe.set(fmt::format("A{}", level), parse_expr(fmt::format("A{0} + A{0}", level - 1)));
  filled_table filled({{{"Size", 1}}, {{"Size", 2}}, {{"Size", 3}}, {{"Size", 4}}});
  filled.under_test->keep_true(probe, question::of_expr(side::probe, parse_expr("A59 =!= 0")), filled.all);
  BOOST_TEST(filled.all.empty());
}

BOOST_AUTO_TEST_CASE(chance_is_not_shared_among_rows) {
  filled_table filled(std::vector<ad>(50));
  const auto asked = question::of_expr(side::row, parse_expr("random()"));
  BOOST_TEST(filled.under_test->distinguish({}, {&asked, 1}));
  BOOST_TEST(filled.under_test->kind_count() == 50U);
  const std::vector<double> drawn = filled.under_test->numbers({}, asked, filled.all);
  BOOST_TEST(std::ranges::count(drawn, drawn[0]) < 50);
}

BOOST_AUTO_TEST_SUITE_END()
