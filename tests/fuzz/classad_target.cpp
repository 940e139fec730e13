#include <algorithm>
#include <numeric>

#include "runtime/classad/codec.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/classad/table.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/system/codec.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

namespace {

constexpr std::int64_t fixed_time = 1'700'000'000;

/// A record may hold more than a person's text, and so may a computed value.
bool is_beyond_text(const input_error& refusal) {
  const std::string_view cause = refusal.what();
  return cause.find("zero byte") != std::string_view::npos ||
         cause.find("nested more than") != std::string_view::npos;
}

/// A refusal costs more than a parse, so only the readers that may fit are tried.
std::vector<classad::ad> ads_in(std::string_view input) {
  std::vector<classad::ad> ads;
  const bool is_msgpack_map = !input.empty() && ((input[0] & 0xF0) == 0x80 || (input[0] & 0xFE) == 0xDE);
  if (is_msgpack_map) {
    is_accepted<std::exception>([&] { ads.push_back(decode<classad::ad>(input)); });
  } else if (!is_accepted([&] { ads = classad::parse_ads(input); })) {
    is_accepted([&] { ads.push_back({{"a", classad::parse_expr(input)}}); });
  }
  // More would reach no other code.
  constexpr std::size_t most_ads = 6;
  ads.resize(std::min(ads.size(), most_ads));
  return ads;
}

void check_text_forms(const classad::ad& original, const std::string& text) {
  // JSON's keys must be UTF-8, and only a nested ad can travel as an expression instead.
  const classad::ad holder{{"a", classad::value(original)}};
  try {
    classad::parse_json(to_json(original));
    require(classad::parse_json_ad(to_json(holder)) == holder, "JSON is exact", text);
    require(classad::parse_ad(text) == original, "the new form is exact", text);
  } catch (const input_error& refusal) {
    require(is_beyond_text(refusal), refusal.what(), text);
  }
}

void check_forms(const classad::ad& original) {
  const std::string text = to_string(original);
  check_text_forms(original, text);
  require(decode<classad::ad>(encode(original)) == original, "msgpack is exact", text);
  std::string xml;
  append_xml(xml, original);
  is_accepted([&] { classad::parse_ad(to_long(original)); });
}

void check_values(const classad::ad& my, const classad::ad& target) {
  classad::ad results;
  for (const auto& [key, tree] : my) {
    results.set(key, my.evaluate(key, &target, fixed_time));
    closure_of(my, {&key, 1});
    require(!clauses_of(tree).empty(), "an expression has a clause");
  }
  check_forms(results);
}

bool is_repeatable(const classad::ad& whole) {
  return std::ranges::all_of(whole, [](const classad::attribute& each) {
    return is_stable(each.expr) && !references_of(each.expr).open_ended;
  });
}

void check_table(const std::vector<classad::ad>& ads, const classad::work_allowance& allowance) {
  // A table takes few rows one by one.
  std::vector<const classad::ad*> rows(6);
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = &ads[(row + 1) % ads.size()];
  classad::table machines(rows, fixed_time);
  const bool repeatable = std::ranges::all_of(ads, is_repeatable);
  for (const classad::attribute& each : ads.front()) {
    std::vector<classad::row_id> kept(rows.size());
    std::iota(kept.begin(), kept.end(), 0);
    machines.keep_true(ads.front(), classad::question::of_attribute(classad::side::probe, each.name), kept);
    for (classad::row_id row = 0; row < rows.size(); ++row) {
      const bool holds = ads.front().evaluate(each.name, rows[row], fixed_time).is_true();
      require(!repeatable || allowance.is_used_up() || holds == std::ranges::binary_search(kept, row),
              "a table answers as an evaluation does", each.name.text());
    }
  }
}

}  // namespace

void try_classad(std::string_view input) {
  const classad::work_allowance allowance(steps_for_an_input);
  const std::vector<classad::ad> ads = ads_in(input);
  for (const classad::ad& each : ads) {
    check_forms(each);
    check_values(each, ads.back());
  }
  if (ads.size() > 1) check_table(ads, allowance);
}

std::vector<std::string> classad_seeds() {
  return {encode(
      classad::parse_ad(R"([a = 1; b = -2.5; c = "text"; d = a + size(c); e = {true, [f = undefined]}])"))};
}

}  // namespace troupe::fuzz
