#include "tests/runtime/submit/submit_fixture.hpp"

using namespace troupe;
using testing::submit_fixture;

BOOST_AUTO_TEST_SUITE(gateway_form)

struct form_fixture : submit_fixture {
  submit::submission expand_form(submit::submit_form form) {
    form.commands.insert(form.commands.begin(), {"executable", "absent"});
    return submit::expand(form, ada(), config::settings::from_text("MAX_JOBS_PER_SUBMISSION = 100"));
  }

  std::string refusal_of_form(const submit::submit_form& form) {
    return refusal_of([&] { expand_form(form); });
  }
};

BOOST_FIXTURE_TEST_CASE(each_item_starts_from_the_commands, form_fixture) {
  const auto jobs = whole_jobs(expand_form(
      {{{"w", "usual"}, {"arguments", "$(w)$(Row)$(Step)"}}, {{{{"w", "own"}, {"+Tag", "1"}}, {}}}, 2}));
  BOOST_REQUIRE(jobs.size() == 4U);
  BOOST_TEST(value(jobs[1], "strcat(Args, Tag)") == "\"own011\"");
  BOOST_TEST(value(jobs[2], "strcat(Args, isUndefined(Tag))") == "\"usual10true\"");
}

BOOST_FIXTURE_TEST_CASE(paths_are_not_looked_at, form_fixture) {
  BOOST_TEST(expand_form({}).cluster_ad.string("Iwd").value() == folder.path().string());
  BOOST_TEST(expand_form({{{"initialdir", "/no/where"}}}).cluster_ad.string("Cmd").value() ==
             "/no/where/absent");
  BOOST_TEST(expand_form({{{"executable", "run.sh"}}}).cluster_ad.integer("ExecutableSize").value() == 0);
}

BOOST_FIXTURE_TEST_CASE(the_servers_environment_is_out_of_reach, form_fixture) {
  BOOST_TEST(says(refusal_of_form({{{"getenv", "true"}}}), "environment"));
  BOOST_TEST(says(refusal_of_form({{{"getenv", "PATH"}}}), "environment"));
  BOOST_TEST(says(refusal_of_form({{{"arguments", "$(v)"}}, {{{{"v", "$ENV(PATH)"}}}}}), "variable PATH"));
  BOOST_TEST(refusal_of_form({{{"getenv", "false"}}}) == "accepted");
}

BOOST_FIXTURE_TEST_CASE(text_is_never_a_statement, form_fixture) {
  const auto cluster = expand_form({{{"batch_name", "a\nhold = true\nqueue 5"}}});
  BOOST_TEST(cluster.jobs.size() == 1U);
  BOOST_TEST(cluster.cluster_ad.integer("JobStatus").value() == 1);
  BOOST_TEST(says(refusal_of_form({{{"include : run.sh", ""}}}), "no command's name"));
  BOOST_TEST(says(refusal_of_form({{{"Queue", "f from run.sh"}}}), "beside"));
}

BOOST_FIXTURE_TEST_CASE(the_count_is_bounded, form_fixture) {
  BOOST_TEST(says(refusal_of_form({{}, {}, 101}), "MAX_JOBS_PER_SUBMISSION"));
  BOOST_TEST(says(refusal_of_form({{}, {}, INT64_MAX}), "no count"));
  BOOST_TEST(says(refusal_of_form({{}, {}, 0}), "no job"));
}

BOOST_FIXTURE_TEST_CASE(a_failed_reservation_keeps_its_own_message, form_fixture) {
  submit::submitter who = ada();
  who.reserve_cluster = []() -> std::int64_t { throw input_error("no id is free"); };
  const submit::submit_form form{{{"executable", "$(Cluster)"}}};
  BOOST_TEST(refusal_of([&] { submit::expand(form, who, config::settings::from_text("")); }) ==
             "no id is free");
}

BOOST_AUTO_TEST_SUITE_END()
