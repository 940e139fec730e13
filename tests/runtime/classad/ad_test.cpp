#include <algorithm>
#include <thread>

#include "tests/runtime/classad/helpers.hpp"

using namespace troupe::classad;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(ads)

std::string listed(std::vector<name> names) {
  std::sort(names.begin(), names.end(), [](const name& a, const name& b) { return a.text() < b.text(); });
  std::string text;
  for (const auto& each : names) text += (text.empty() ? "" : " ") + each.text();
  return text;
}

BOOST_AUTO_TEST_CASE(names_ignore_case_and_keep_their_spelling) {
  BOOST_CHECK(name("JobStatus") == name("JOBSTATUS"));
  BOOST_TEST(name("JOBSTATUS").text() == "JOBSTATUS");
  BOOST_CHECK(name() == name(""));
}

BOOST_AUTO_TEST_CASE(names_past_the_permanent_ones_go_with_their_last_use) {
  const name kept(repeated("k", 200));
  std::uint32_t highest_key = 0;
  for (std::uint32_t i = 0; i < 2 * name::permanent_names; ++i) {
    highest_key = std::max(highest_key, name("passing" + std::to_string(i)).key());
  }
  BOOST_TEST(highest_key < name::permanent_names + 100);
  BOOST_CHECK(kept == name(repeated("K", 200)));
  BOOST_TEST(kept.text() == repeated("k", 200));
}

BOOST_AUTO_TEST_CASE(threads_share_names_and_ads) {
  const ad shared =
      parse_ad(R"([Text = "longer than a value holds"; Size = regexp("^l", Text) ? size(Text) : 0])");
  std::atomic<int> right = 0;
  const auto work = [&] {
    for (int i = 0; i < 300; ++i) {
      const auto key = repeated("n", 200 + i % 7);
      ad copy = shared;
      copy.set(key, reference_to("Size"));
      if (copy.integer(key) == 25) ++right;
    }
  };
  { const std::array<std::jthread, 3> threads{std::jthread(work), std::jthread(work), std::jthread(work)}; }
  BOOST_TEST(right == 900);
}

BOOST_AUTO_TEST_CASE(a_copy_does_not_see_changes) {
  ad original{{"a", 1}, {"b", 2}, {"A", 3}};
  const ad copy = original;
  original.set("B", "two");
  original.update({{"c", 4.5}, {"a", true}});
  BOOST_TEST(original.erase("c"));
  BOOST_TEST(!original.erase("c"));
  BOOST_TEST(to_string(original) == R"([ a = true; b = "two" ])");
  BOOST_TEST(to_string(copy) == "[ A = 3; b = 2 ]");
}

BOOST_AUTO_TEST_CASE(inherited_expressions_see_the_child) {
  ad job(std::make_shared<const ad>(parse_ad(R"([Out = strcat("out.", ProcId); ProcId = -1; Nice = 1])")));
  job.set("ProcId", 4);
  BOOST_TEST(*job.string("Out") == "out.4");
  BOOST_TEST(job.size() == 1U);
  BOOST_TEST(job.flattened().size() == 3U);
  BOOST_CHECK(job == job.flattened());
  BOOST_TEST(to_string(job.projected(std::array<name, 3>{"procid", "NICE", "Absent"})) ==
             "[ Nice = 1; ProcId = 4 ]");
}

BOOST_AUTO_TEST_CASE(typed_getters_convert_only_numbers) {
  const ad sample = parse_ad(R"([Real = 1.5 * 3; Text = "7"; Huge = 1e30])");
  BOOST_TEST(*sample.integer("Real") == 4);
  BOOST_TEST(*sample.integer("Huge") == INT64_MAX);
  BOOST_TEST(*sample.boolean("Real"));
  BOOST_TEST(!sample.integer("Text"));
  BOOST_TEST(!sample.string("Real"));
  BOOST_TEST(!sample.real("Absent"));
}

BOOST_AUTO_TEST_CASE(references_are_sorted_by_scope) {
  const auto found =
      references_of(parse_expr(R"(MY.p + TARGET["q"] + r + R + [s = t; u = s].u + eval("other.v"))"));
  BOOST_TEST(listed(found.my) == "p");
  BOOST_TEST(listed(found.target) == "q v");
  BOOST_TEST(listed(found.unscoped) == "r t");
  BOOST_TEST(!found.open_ended);
  BOOST_TEST(references_of(parse_expr("TARGET[x]")).open_ended);
}

BOOST_AUTO_TEST_CASE(time_and_chance_are_not_stable) {
  for (const auto* text :
       {"TIME() > 0", "{random()}", "MY.CurrentTime", "formatTime()", "eval(x)", "eval(\"time()\")"}) {
    BOOST_TEST(!is_stable(parse_expr(text)), text);
  }
  BOOST_TEST(is_stable(parse_expr("formatTime(QDate) == time")));
}

BOOST_AUTO_TEST_CASE(a_closure_follows_references_within_the_ad) {
  const ad job = parse_ad(
      "[Want = Ram >= Need && TARGET.Ok; Need = Base + Want; Base = 1; Late = time(); Any = eval(Base)]");
  const auto reached = closure_of(job, std::array<name, 1>{"Want"});
  BOOST_TEST(listed(reached.own) == "Base Need Ram Want");
  BOOST_TEST(listed(reached.target) == "Ok Ram");
  BOOST_TEST(reached.stable);
  BOOST_TEST(!closure_of(job, std::array<name, 1>{"Late"}).stable);
  BOOST_TEST(listed(closure_of(job, std::array<name, 1>{"Any"}).own) == "Any Base Late Need Ram Want");
}

BOOST_AUTO_TEST_SUITE_END()
