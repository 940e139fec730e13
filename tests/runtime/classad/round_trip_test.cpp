#include <rapidcheck.h>

#include <bit>

#include "runtime/classad/codec.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/classad/words.hpp"
#include "runtime/system/codec.hpp"
#include "tests/runtime/classad/helpers.hpp"

using namespace troupe::classad;

BOOST_AUTO_TEST_SUITE(round_trips)

// Plain functions that draw from RapidCheck inside a property: its combinators take long to compile.
int below(int limit) {
  return *rc::gen::resize(100, rc::gen::inRange(0, limit));
}

std::string one_of(std::initializer_list<std::string_view> choices) {
  return std::string(choices.begin()[below(static_cast<int>(choices.size()))]);
}

std::int64_t any_integer() {
  return *rc::gen::arbitrary<std::int64_t>();
}

/// The old syntax cannot spell a line break or a last backslash, and no user's text can spell a zero byte.
enum class spelling : std::uint8_t { old_style, new_style, any_bytes };

std::string any_text(spelling within) {
  std::string text;
  for (int count = below(5); count > 0; --count) {
    text += one_of({"a", " ", "\"", "'", "\\", "/Expr(", ")/", "é", "\xED\xA0\x80", "\xC3", "\t", "7", "[{",
                    "long enough to share"});
    if (within != spelling::old_style && below(4) == 0) text += static_cast<char>(1 + below(255));
    if (within == spelling::any_bytes && below(8) == 0) text += '\0';
  }
  return within == spelling::old_style ? text + "." : text;
}

value any_scalar(spelling within) {
  const auto bits = static_cast<std::uint64_t>(any_integer()) * 0x9E3779B97F4A7C15U;
  switch (below(8)) {
    case 0:
      return any_integer();
    case 1:
      return std::bit_cast<double>(bits);
    case 2:
      return static_cast<double>(below(100));
    case 3:
      return value(absolute_time{below(2'000'000'000), (below(97) - 48) * 900});
    case 4:
      return value(relative_time{(below(2'000'000) - 1'000'000) / 7.0});
    case 5:
      return *parse_expr(one_of({"true", "false", "undefined", "error", "-0.0", "real(\"NaN\")", "-1e999"}))
                  .literal();
    default:
      return any_text(within);
  }
}

/// Text in the new syntax, with operators next to each other in every way.
std::string any_source(int depth) {
  if (depth == 0) {
    return below(2) == 0 ? to_string(expr(any_scalar(spelling::old_style))) + " "
                         : one_of({"x ", "MY.Y ", "'is' ", ".z ", "'a b' ", "5 ", "-5 "});
  }
  std::string text;
  for (const char c : one_of({"@#@#@", "(@)", "- @", "(!@)", "@? @: @", "(@)?: x ", "(@)[@]", "(@).n ",
                              "5 .n ", "f(@,@)", "{@,@}", "{}", "[a=@;'b c'=@]"})) {
    text += c == '@'   ? any_source(below(depth))
            : c == '#' ? one_of({"||", "&&", "|", "^", "&", "==", "!=", "is ", "=!=", "<", ">=", "<<", ">>>",
                                 "+", "-", "*", "%"})
                       : std::string(1, c);
  }
  return text;
}

ad any_ad(spelling within, int depth = 2) {
  ad made;
  for (int count = 1 + below(4); count > 0; --count) {
    const name key = one_of({"a", "B", "Cmd", "true", "x = y", "é"});
    const int kind = below(depth > 0 ? 4 : 2);
    if (kind == 0) made.set(key, any_scalar(within));
    if (kind == 1) made.set(key, parse_expr(any_source(3)));
    if (kind == 2) made.set(key, value(any_ad(within, depth - 1)));
    if (kind == 3)
      made.set(key, value(std::vector<expr>{any_scalar(within), value(any_ad(within, depth - 1))}));
  }
  return made;
}

void check_property(const std::function<void()>& property) {
  BOOST_TEST(rc::check([&] { property(); }));
}

void require_same(const ad& read_back, const ad& original) {
  if (read_back != original) RC_FAIL(to_string(original) + " came back as " + to_string(read_back));
}

BOOST_AUTO_TEST_CASE(the_new_form) {
  check_property([] {
    const ad original = any_ad(spelling::new_style);
    require_same(parse_ad(to_string(original)), original);
  });
}

BOOST_AUTO_TEST_CASE(the_long_form) {
  check_property([] {
    const ad original = any_ad(spelling::old_style);
    require_same(parse_ad(to_long(original)), original);
  });
}

BOOST_AUTO_TEST_CASE(json) {
  check_property([] {
    const ad original = any_ad(spelling::any_bytes);
    require_same(parse_json_ad(to_json(original)), original);
    require_same(parse_json_ad(to_json(original, json_layout::indented)), original);
  });
}

BOOST_AUTO_TEST_CASE(records) {
  check_property([] {
    const ad original = any_ad(spelling::any_bytes);
    require_same(troupe::decode<ad>(troupe::encode(original)), original);
  });
}

BOOST_AUTO_TEST_CASE(command_lines) {
  check_property([] {
    const std::vector<std::string> words{any_text(spelling::new_style), any_text(spelling::new_style)};
    if (split_words(join_words(words)) != words) RC_FAIL(join_words(words));
  });
}

BOOST_AUTO_TEST_CASE(a_closure_holds_all_that_an_attribute_reads) {
  check_property([] {
    ad whole{{"x", parse_expr("Y + z")}, {"Y", 2}, {"z", 3}, {"n", 4}, {"a b", 5}, {"unread", 6}};
    whole.set("start", parse_expr(any_source(3)));
    const ad part = whole.projected(closure_of(whole, std::array<name, 1>{"start"}).own);
    require_same({{"result", part.evaluate("start")}}, {{"result", whole.evaluate("start")}});
  });
}

BOOST_AUTO_TEST_SUITE_END()
