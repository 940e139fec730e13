#include "tests/runtime/classad/helpers.hpp"

using namespace troupe::classad;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(syntax_of_expressions)

std::string fault_in(std::string_view text) {
  return refusal_of([&] { parse_expr(text); });
}

BOOST_AUTO_TEST_CASE(printing_keeps_parentheses_and_spelling) {
  BOOST_TEST(to_string(parse_expr("(Disk+2)*my.X>=f( 1,{2,} )")) == "(Disk + 2) * my.X >= f(1,{ 2 })");
  BOOST_TEST(to_string(parse_expr("[long_name=1;'b c'=2;z=3]")) == "[ z = 3; 'b c' = 2; long_name = 1 ]");
  BOOST_TEST(to_string(parse_expr("a =?= 0.5 // why")) == "a is 5.000000000000000E-01");
  BOOST_TEST(to_string(parse_expr("a isnt 0.5"), syntax::old_style) == "a =!= 0.5");
}

BOOST_AUTO_TEST_CASE(a_real_gets_a_17th_digit_only_where_it_needs_one) {
  BOOST_TEST(to_string(expr(0.1 + 0.2)) == "3.0000000000000004E-01");
  BOOST_TEST(to_string(value(0.1 + 0.2)) == "3.000000000000000E-01");
  BOOST_TEST(to_string(expr(3.0), syntax::old_style) == "3.0");
}

BOOST_AUTO_TEST_CASE(in_the_old_syntax_a_backslash_escapes_only_a_quote) {
  const auto text_of = [](std::string_view text) {
    return *parse_expr(text, syntax::old_style).literal()->as_string();
  };
  BOOST_TEST(text_of(R"("a\nb\\c")") == R"(a\nb\\c)");
  BOOST_TEST(text_of(R"("say \"hi\"")") == R"(say "hi")");
  BOOST_TEST(text_of(R"("C:\dir\" )") == R"(C:\dir\)");
}

BOOST_AUTO_TEST_CASE(a_fault_names_its_cause_and_column) {
  BOOST_TEST(fault_in("Memory >= 4GB") == "expected an operator or the end but found 'GB' at column 12");
  BOOST_TEST(fault_in("f(1,\n 2") == "expected ',' or ')' but found the end at column 3");
  BOOST_TEST(fault_in("x == \"abc") == "a quote is never closed at column 6");
  BOOST_TEST(fault_in("9223372036854775808") == "an integer does not fit in 64 bits at column 1");
  for (const auto* text :
       {"", "017", "0x1F", "5.", "1e", "/* x", R"("a\0b")", "a b", "absTime(\"soon\")", "a ?: -b"}) {
    BOOST_TEST(fault_in(text) != "accepted", text);
  }
}

BOOST_AUTO_TEST_CASE(equality_ignores_the_case_of_names_but_not_of_strings) {
  BOOST_CHECK(parse_expr("ABS(x) + 1") == parse_expr("abs(X)+1"));
  BOOST_CHECK(parse_expr("x == \"a\"") != parse_expr("x == \"A\""));
  BOOST_CHECK(expr(1) != expr(1.0));
}

BOOST_AUTO_TEST_CASE(literals_need_no_evaluation) {
  BOOST_TEST(*parse_expr("-9223372036854775808").literal()->as_integer() == INT64_MIN);
  BOOST_TEST(parse_expr("{1, x}").literal()->as_list()->size() == 2U);
  BOOST_CHECK(parse_expr("1 + 1").literal() == nullptr);
}

BOOST_AUTO_TEST_CASE(clauses_are_found_through_parentheses_and_joined_with_them) {
  const auto clauses = clauses_of(parse_expr("((a || b) && (c)) && d > 1"));
  BOOST_REQUIRE(clauses.size() == 3U);
  BOOST_TEST(to_string(clauses[0]) == "a || b");
  BOOST_TEST(to_string(all_of(clauses)) == "(a || b) && c && d > 1");
  BOOST_TEST(to_string(either(parse_expr("a ? b : c"), parse_expr("d || e"))) == "(a ? b : c) || d || e");
  BOOST_CHECK(all_of({}) == expr(true));
  BOOST_CHECK(any_of({}) == expr(false));
}

BOOST_AUTO_TEST_SUITE_END()
