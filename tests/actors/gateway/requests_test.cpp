#include "actors/gateway/requests.hpp"

#include <boost/test/unit_test.hpp>

#include "runtime/system/error.hpp"

using namespace troupe;
using namespace troupe::actors;
using namespace troupe::actors::gateway;

BOOST_AUTO_TEST_SUITE(requests)

void expect_cause(const std::function<void()>& read, std::string_view part) {
  try {
    read();
    BOOST_ERROR("no refusal with " << part);
  } catch (const input_error& error) {
    BOOST_TEST(std::string_view(error.what()).find(part) != std::string_view::npos, error.what()
                                                                                        << " lacks " << part);
  }
}

using refusals = std::vector<std::pair<std::string, std::string>>;

BOOST_AUTO_TEST_CASE(a_query_becomes_a_search) {
  const auto [search, shown] = read_job_query({{"ids", "1, 2.3"},
                                               {"owners", "ada,bo"},
                                               {"constraint", "JobStatus == 5"},
                                               {"projection", "Cmd,Args"},
                                               {"limit", "7"},
                                               {"after", "18446744073709551615"}},
                                              job_source::history);
  BOOST_TEST((search.ids.size() == 2 && !search.ids[0].proc && search.ids[1].cluster == 2 &&
              search.ids[1].proc == 3));
  BOOST_TEST(search.owners == std::vector<std::string>({"ada", "bo"}));
  BOOST_TEST(to_string(*search.constraint) == "JobStatus == 5");
  BOOST_TEST((search.limit == 7 && search.after == UINT64_MAX && !search.whole_ads && shown.size() == 2));
  BOOST_TEST(read_job_query({{"constraint", ""}}, job_source::queue).search.whole_ads);
}

BOOST_AUTO_TEST_CASE(a_bad_query_names_its_fault) {
  for (const auto& bad : refusals{{"ids", "1.x"}, {"ids", "-1"}, {"ids", "1."}, {"ids", "4294967297"}}) {
    expect_cause([&] { read_job_query({bad}, job_source::queue); }, "not a job's id");
  }
  for (const auto& bad : refusals{{"limit", "0"},
                                  {"limit", "50001"},
                                  {"after", "-1"},
                                  {"after", "1x"},
                                  {"constraint", "1 +"},
                                  {"constraint", std::string(100'000, '(')}}) {
    expect_cause([&] { read_job_query({bad}, job_source::queue); }, bad.first);
  }
  expect_cause([] { read_machine_query({{"type", "shedd"}}); }, "did you mean \"schedd\"");
}

BOOST_AUTO_TEST_CASE(a_description_takes_strings_numbers_and_booleans) {
  const auto form = std::get<submit::submit_form>(
      read_submission("\xef\xbb\xbf{\"submit\": {\"b\": 1.5, \"+Tag\": \"x\", \"c\": true},\r\n\"items\": "
                      "[{\"n\": 3}], \"queue\": 2}"));
  BOOST_TEST((form.commands == submit::assignments{{"+Tag", "x"}, {"b", "1.5"}, {"c", "true"}}));
  BOOST_TEST((form.items == std::vector<submit::assignments>{{{"n", "3"}}} && form.count == 2));
}

BOOST_AUTO_TEST_CASE(a_bad_submission_names_its_fault) {
  for (const auto& bad :
       refusals{{"", "needs \"submit\" or"},
                {"[]", "cannot read the body"},
                {R"({"submit": )", "cannot read the body"},
                {std::string(100'000, '['), "cannot read the body"},
                {R"({"sumbit": {}})", "did you mean \"submit\""},
                {R"({"submit": "x"})", "submit"},
                {R"({"submit": {"a": [1]}})", "\"a\" must be"},
                {R"({"submit": {"a": null}})", "\"a\" must be"},
                {R"({"submit": {}, "items": [1]})", "items"},
                {R"({"submit": {}, "items": []})", "no job"},
                {R"({"submit": {}, "queue": "2"})", "\"queue\" must be"},
                {R"({"submit": {}, "queue": -1})", "\"queue\" must be"},
                {R"({"submit": {}, "jobs": [{}]})", "unknown key \"jobs\""},
                {R"({"cluster_ad": {}})", "\"jobs\""},
                {R"({"cluster_ad": {"A": "\/Expr(1 +)\/"}, "jobs": [{}]})", "cannot read the body"},
                {R"({"cluster_ad": {}, "jobs": [{}], "cluster": 1.5})", "\"cluster\" must be"}}) {
    expect_cause([&] { read_submission(bad.first); }, bad.second);
  }
  expect_cause([] { read_idempotency_key({{"idempotency-key", std::string(257, 'k')}}); }, "longer than");
}

BOOST_AUTO_TEST_CASE(each_action_has_its_word) {
  const auto action_of = [](const std::string& members) {
    return read_change(R"({"select": [{}], "action": )" + members + '}').action;
  };
  BOOST_TEST((action_of(R"("hold")") == job_action::hold));
  BOOST_TEST((action_of(R"("release")") == job_action::release));
  BOOST_TEST((action_of(R"("remove")") == job_action::remove));
  BOOST_TEST((action_of(R"("force_remove")") == job_action::force_remove));
  BOOST_TEST((action_of(R"("edit", "attributes": {"A": 1})") == job_action::edit));
  BOOST_TEST((action_of(R"("adjust_priority", "by": -1)") == job_action::adjust_priority));
}

BOOST_AUTO_TEST_CASE(a_faulty_selector_never_means_every_job) {
  for (const auto& bad : refusals{{R"([{"id": null}])", "null"},
                                  {R"([{"id": ""}])", "not a job's id"},
                                  {R"([{"id": 1.10}])", "must be a string"},
                                  {R"([{"ids": "1"}])", "did you mean \"id\""},
                                  {R"([{"constraint": ""}])", "constraint"},
                                  {"[]", "selector"},
                                  {"null", "selector"}}) {
    expect_cause([&] { read_change(R"({"action": "remove", "select": )" + bad.first + '}'); }, bad.second);
  }
}

BOOST_AUTO_TEST_CASE(an_action_refuses_what_it_would_ignore) {
  expect_cause([] { read_short_change(job_action::edit, "1", ""); }, "attributes");
  expect_cause([] { read_short_change(job_action::hold, "1", R"({"attributes": {"A": 1}})"); }, "attributes");
  expect_cause([] { read_short_change(job_action::remove, "1", R"({"subcode": 1})"); }, "subcode");
  expect_cause([] { read_change(R"({"action": "adjust_priority", "select": [{}]})"); }, "by");
}

BOOST_AUTO_TEST_SUITE_END()
