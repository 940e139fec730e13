#include "runtime/classad/json.hpp"
#include "tests/runtime/classad/helpers.hpp"

using namespace troupe::classad;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(forms)

ad sample() {
  return parse_ad(
      R"([Name = "a<\"b\""; cpus = 2.0; Fits = x && y; Tags = {1, undefined}; Gpu = [Ok = true]])");
}

BOOST_AUTO_TEST_CASE(the_long_form_is_sorted) {
  BOOST_TEST(to_long(sample()) == R"(cpus = 2.0
Fits = x && y
Gpu = [ Ok = true ]
Name = "a<\"b\""
Tags = { 1,undefined }
)");
}

BOOST_AUTO_TEST_CASE(a_line_break_in_a_string_starts_no_attribute) {
  BOOST_TEST(parse_ad(to_long({{"Note", "x\nOwner = \"root"}})).size() == 1U);
}

BOOST_AUTO_TEST_CASE(indented_json_is_that_of_condor_q) {
  BOOST_TEST(to_json(sample(), json_layout::indented) == R"x({
  "cpus": 2.0,
  "Fits": "\/Expr(x && y)\/",
  "Gpu": {
    "Ok": true
  },
  "Name": "a<\"b\"",
  "Tags": [
    1,
    null
  ]
})x");
}

BOOST_AUTO_TEST_CASE(xml_is_that_of_condor_q) {
  std::string text;
  append_xml(text, sample());
  BOOST_TEST(text == R"(<c>
    <a n="cpus"><r>2.000000000000000E+00</r></a>
    <a n="Fits"><e>x &amp;&amp; y</e></a>
    <a n="Gpu"><c>
        <a n="Ok"><b v="t"/></a>
    </c></a>
    <a n="Name"><s>a&lt;"b"</s></a>
    <a n="Tags"><l><i>1</i><un/></l></a>
</c>
)");
}

BOOST_AUTO_TEST_CASE(json_shows_an_inherited_attribute_once) {
  ad job(std::make_shared<const ad>(ad{{"a", 1}, {"b", 2}}));
  job.set("a", 3);
  BOOST_TEST(to_json(job) == R"({"a":3,"b":2})");
  std::string text;
  append_json(text, job, std::array<name, 2>{"B", "absent"});
  BOOST_TEST(text == R"({"b":2})");
}

BOOST_AUTO_TEST_CASE(strings_that_json_cannot_hold_travel_as_expressions) {
  BOOST_TEST(to_json({{"a", "\xFF"}}) == R"x({"a":"\/Expr(\"\\377\")\/"})x");
  BOOST_TEST(to_json({{"a", "/Expr(1)/"}}) == R"x({"a":"\/Expr(\"/Expr(1)/\")\/"})x");
  BOOST_TEST(to_json({{"a", "é\x01"}}) == R"({"a":"é\u0001"})");
}

BOOST_AUTO_TEST_CASE(ads_come_out_of_a_reply) {
  const ad reply = parse_json_ad(R"x({"jobs": [{"a": 1}, {"a": "/Expr(1 + 1)/"}], "next": null, "n": 1e2})x");
  const auto jobs = nested_ads(reply, "jobs");
  BOOST_REQUIRE(jobs.size() == 2U);
  BOOST_TEST(*jobs[1].integer("a") == 2);
  BOOST_TEST(reply.evaluate("next").is_undefined());
  BOOST_CHECK(reply.evaluate("n") == value(100.0));
  BOOST_TEST(refusal_of([&] { nested_ad(reply, "next"); }) == R"("next" must be an object)");
  BOOST_TEST(refusal_of([] {
               parse_json("{\"a\": }");
             }).starts_with("invalid JSON: parse error at line 1, column 7"));
  BOOST_TEST(refusal_of([] { parse_json(R"x(["/Expr(1 +)/"])x"); }).ends_with("at column 4 of '1 +'"));
}

BOOST_AUTO_TEST_CASE(every_form_of_a_file_gives_the_same_ads) {
  const std::vector<ad> wanted{{{"a", 1}, {"b", "x"}}, {{"a", 2}}};
  for (const auto* text :
       {"a = 1\nb = \"x\"\n\na = 2\n", "\xEF\xBB\xBF\r\n# jobs\r\nA=1\r\n B = \"x\" \r\n\r\n\r\na = 2",
        "a = 1\nb = \"x\"\n*** Offset = 0\na = 2\n", "a = 1\rb = \"x\"\r\ra = 2\r",
        "[a = 1; b = \"x\"] [a = 2]", "{\n[ a = 1; b = \"x\" ]\n,\n[ a = 2 ]\n}\n",
        R"([{"a": 1, "b": "x"}, {"a": 2}])"}) {
    BOOST_TEST((parse_ads(text) == wanted), text);
  }
}

BOOST_AUTO_TEST_CASE(a_fault_in_a_file_names_the_line) {
  BOOST_TEST(refusal_of([] { parse_ad("a = 1\nb = 2 +\n", "job.ad"); }) ==
             "job.ad, line 2: expected a value but found the end at column 8");
  BOOST_TEST(refusal_of([] { parse_ad("[a = 1;\n b 2]", "job.ad"); }) ==
             "job.ad, line 2: expected '=' but found '2' at column 4");
}

BOOST_AUTO_TEST_SUITE_END()
