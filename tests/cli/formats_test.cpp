#include <boost/test/unit_test.hpp>

#include "cli/output/output_choice.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/system/text.hpp"
#include "tests/cli/refusal.hpp"

using namespace troupe;
using testing::is_refused;

BOOST_AUTO_TEST_SUITE(formats)

constexpr std::string_view two_jobs = R"([ClusterId = 7; ProcId = 0; Tag = "a"; N = ProcId + 2; Share = 2.5]
                                         [ClusterId = 7; ProcId = 10; Tag = "long tag"; N = 90061; Share = 1.0])";

std::unique_ptr<cli::listing> chosen_by(const std::vector<std::string>& words) {
  cli::output_choice choice;
  cli::flags line("", "", "");
  choice.add_to(line);
  line.parse(words);
  return choice.custom_listing();
}

std::string printed(const std::vector<std::string>& words, std::string_view ads = two_jobs) {
  const auto listing = chosen_by(words);
  std::string out;
  for (const auto& each : classad::parse_ads(ads)) listing->add(each, out);
  listing->finish(out);
  return out;
}

std::string formatted(std::string_view format, std::string_view expression) {
  std::string out;
  cli::field(format, classad::parse_expr(expression)).append(out, classad::parse_ads(two_jobs).front());
  return out;
}

BOOST_AUTO_TEST_CASE(autoformat_evaluates_and_separates) {
  BOOST_TEST(printed({"-af", "Tag", "N + 1", "Share", "Nope"}) ==
             "a 3 2.5 undefined\nlong tag 90062 1.0 undefined\n");
  BOOST_TEST(printed({"-af:j,", "Tag"}) == "7.0, a\n7.10, long tag\n");
  BOOST_TEST(printed({"-af:th", "Tag", "N"}) == "Tag\tN\na\t2\nlong tag\t90061\n");
  BOOST_TEST(printed({"-af:lng", "N", "Nope"}) ==
             "\nN = 2\nNope = undefined\n\nN = 90061\nNope = undefined\n");
  BOOST_TEST(printed({"-af:jh", "Tag", "N"}) == " ID  Tag      N\n7.0  a        2\n7.10 long tag 90061\n");
}

BOOST_AUTO_TEST_CASE(autoformat_modifiers_choose_the_conversion) {
  BOOST_TEST(printed({"-af:jr", "N", "Nope"}) == "7.0 ProcId + 2 undefined\n7.10 90061 undefined\n");
  BOOST_TEST(printed({"--autoformat:V", "Tag"}) == "\"a\"\n\"long tag\"\n");
  BOOST_TEST(printed({"-af:T", "N"}) == "  0+00:00:02\n  1+01:01:01\n");
  BOOST_TEST(is_refused([] { printed({"-af:q", "N"}); }, "no modifier 'q'"));
  BOOST_TEST(is_refused([] { printed({"-af", "-long"}); }, "at least one"));
  BOOST_TEST(is_refused([] { printed({"-af", "N +"}); }, "-af 'N +'"));
}

BOOST_AUTO_TEST_CASE(a_format_converts_like_printf) {
  BOOST_TEST(formatted("<%05ld>", "N") == "<00002>");
  BOOST_TEST(formatted("%d", "Share") == "2");
  BOOST_TEST(formatted("%d", "1 << 40") == "1099511627776");
  BOOST_TEST(formatted("%-7.2f|", "N") == "2.00   |");
  BOOST_TEST(formatted("%#x", "255") == "0xff");
  BOOST_TEST(formatted("%c", "65") == "A");
  BOOST_TEST(formatted("%4.2s|", "\"word\"") == "  wo|");
  BOOST_TEST(formatted("%-3v|", "Tag") == "a  |");
  BOOST_TEST(formatted(R"(%d%%\t\101\x42\q\n)", "true") == "1%\tAB\\q\n");
}

BOOST_AUTO_TEST_CASE(a_value_that_does_not_suit_prints_nothing) {
  BOOST_TEST(formatted("%s, ", "Nope") == "");
  BOOST_TEST(formatted("n=%d", "Tag") == "");
  BOOST_TEST(formatted("%s", "ClusterId") == "7");
  BOOST_TEST(formatted("%s", "N") == "ProcId + 2");
  BOOST_TEST(formatted("plain\n", "Nope") == "plain\n");
}

BOOST_AUTO_TEST_CASE(a_format_that_printf_would_misread_is_refused) {
  for (const char* format : {"%n", "%p", "%*d", "%1$s", "%s %s", "%99999999999d", "%.99999999999f", "%5"}) {
    BOOST_TEST(is_refused([&] { formatted(format, "N"); }, format));
  }
}

BOOST_AUTO_TEST_CASE(whole_ads_hold_only_the_named_attributes) {
  BOOST_TEST(printed({"-l", "-attributes", "Tag,n,N,Nope"}) ==
             "N = ProcId + 2\nTag = \"a\"\n\nN = 90061\nTag = \"long tag\"\n\n");
  BOOST_TEST(printed({"-json", "-long", "-at", "ProcId"}) ==
             "[\n{\n  \"ProcId\": 0\n}\n,\n{\n  \"ProcId\": 10\n}\n]\n");
}

BOOST_AUTO_TEST_CASE(whole_ads_read_back) {
  for (const char* flag : {"-long", "-long:new", "-json"}) {
    BOOST_CHECK_MESSAGE(classad::parse_ads(printed({flag})) == classad::parse_ads(two_jobs), flag);
  }
  const auto lines = split_list(printed({"-jsonl"}), "\n");
  BOOST_TEST_REQUIRE(lines.size() == 2U);
  BOOST_CHECK(classad::parse_ad(lines[1]) == classad::parse_ads(two_jobs)[1]);
}

BOOST_AUTO_TEST_CASE(no_ads_is_no_text_except_in_xml) {
  BOOST_TEST(printed({"-json"}, "") == "");
  BOOST_TEST(printed({"-xml"}, "") == std::string(classad::xml_header) + std::string(classad::xml_footer));
}

BOOST_AUTO_TEST_CASE(only_what_is_read_is_asked_for) {
  using names = std::vector<std::string>;
  BOOST_TEST(chosen_by({"-af:j", "MY.A + b", "procid"})->attributes() ==
             (names{"ClusterId", "ProcId", "A", "b"}));
  BOOST_TEST(chosen_by({"-format", "x", "true"})->attributes().size() == 1U);
  BOOST_TEST(chosen_by({"-af", "eval(Which)"})->attributes().empty());
}

BOOST_AUTO_TEST_SUITE_END()
