// One user's costly expressions, wherever the queue reads them.
#include <boost/test/unit_test.hpp>

#include "actors/protocol/mirror_pages.hpp"
#include "actors/queue/job/memory_policy.hpp"
#include "actors/queue/policy/examiner.hpp"
#include "actors/queue/server/admission.hpp"
#include "actors/queue/state/search.hpp"
#include "runtime/submit/job_urls.hpp"
#include "tests/actors/bridge/fake_system.hpp"
#include "tests/actors/policy/costly_attribute.hpp"
#include "tests/actors/servers/two_servers.hpp"
#include "tests/actors/workflow/workflow_folder.hpp"

using namespace troupe;
using namespace troupe::testing;
using actors::queue::batch_steps;
using actors::queue::quick_review_steps;

BOOST_AUTO_TEST_SUITE(costs)

/// About five times `quick_review_steps`.
std::string costly() {
  return costly_attribute(14);
}

/// The most steps that an actor other than the examiner has taken before it sent something.
class work_watch {
public:
  explicit work_watch(pool& site) : site_(site) {
    site.filters.emplace_back([this](const actors::address&, const actors::envelope& mail) {
      if (mail.from.name != actors::queue::examiner_name) most = std::max(most, meter_.steps());
      meter_ = {};
      return true;
    });
  }
  work_watch(const work_watch&) = delete;
  ~work_watch() { site_.filters.pop_back(); }

  std::int64_t most = 0;

private:
  pool& site_;
  classad::work_meter meter_;
};

/// Keeps back the first answer that the examiner gives during `run`, until `command` is done.
void overtake_examiner(pool& site, const std::function<void()>& run, const std::function<void()>& command) {
  std::optional<std::pair<actors::address, actors::message>> kept;
  site.filters.emplace_back([&](const actors::address& to, const actors::envelope& mail) {
    if (kept || mail.from.name != actors::queue::examiner_name) return true;
    kept.emplace(to, mail.content);
    return false;
  });
  run();
  site.filters.pop_back();
  command();
  site.ask(kept.value().first, kept.value().second);
}

BOOST_AUTO_TEST_CASE(a_step_limit_bounds_each_evaluation_and_an_inner_one_replaces_it) {
  const classad::expr sum = classad::parse_expr("1 + 2 + 3");
  const classad::step_limit outer(2);
  BOOST_TEST(evaluate(sum).is_error());
  {
    const classad::step_limit inner(4);
    BOOST_TEST(evaluate(sum).is_true());
    BOOST_TEST(evaluate(sum).is_true());
  }
  BOOST_TEST(evaluate(sum).is_error());
}

BOOST_AUTO_TEST_CASE(costly_priorities_and_files_are_refused_where_they_show) {
  pool site;
  BOOST_TEST(refusal_of([&] { site.submit(costly() + "+PreJobPrio1 = Costly\nqueue"); }) ==
             "PreJobPrio1 takes more than 2000 steps to evaluate");
  auto request = site.expand(costly() + "output = $(Process).out\nqueue 100");
  request.cluster_ad.set("TransferInput", classad::parse_expr(R"(Costly ? "e" : "f")"));
  BOOST_TEST(mentions(refusal_of([&] { site.call<actors::jobs_submitted>(request); }), "too costly"));
  BOOST_TEST(site.states() == "");
}

BOOST_AUTO_TEST_CASE(a_costly_lease_or_group_is_refused) {
  pool site;
  for (const std::string name : {"JobLeaseDuration", "JobSuccessExitCode", "AcctGroup", "AcctGroupUser"}) {
    auto request = site.expand(costly() + "queue");
    request.cluster_ad.set(classad::name(name), classad::parse_expr("A14"));
    BOOST_TEST(refusal_of([&] { site.call<actors::jobs_submitted>(request); }) ==
               name + " takes more than 2000 steps to evaluate");
  }
}

BOOST_AUTO_TEST_CASE(an_edit_is_checked_though_its_value_is_costly) {
  pool site("START = false");
  site.submit("queue");
  const auto refusal_for = [&](std::size_t blanks) {
    const std::string remaps =
        fmt::format(R"(substr(strcat("{}no_target"), {}))", std::string(blanks, ' '), blanks);
    return refusal_of([&] { site.edit("1", "TransferOutputRemaps", remaps); });
  };
  BOOST_TEST(mentions(refusal_for(1), "no_target"));
  BOOST_TEST(refusal_for(10'000) == refusal_for(1));
}

BOOST_AUTO_TEST_CASE(a_costly_priority_of_the_sites_gets_its_value_for_each_job) {
  std::string staff;
  for (int number = 0; number < 1000; ++number) staff += fmt::format("user{},", number);
  pool site(
      fmt::format("START = false\nJOB_TRANSFORM_NAMES = T\n"
                  "JOB_TRANSFORM_T = SET JobPrio stringListMember(Owner, \"{}ada\") ? 10 + ProcId : 0",
                  staff));
  site.submit("queue 2");
  BOOST_TEST(to_string(*site.job("1.0").find("JobPrio")) == "10");
  BOOST_TEST(to_string(*site.job("1.1").find("JobPrio")) == "11");
}

/// The row of a job that has `Costly`, with `more` attributes.
actors::queue::job_ptr costly_row(const classad::ad& more) {
  pool site("START = false");
  site.submit(costly() + "queue");
  classad::ad whole = site.job("1.0").flattened();
  whole.update(more);
  return std::make_shared<const actors::queue::job>(
      actors::queue::make_job(actors::queue::make_cluster(1, whole), {}));
}

BOOST_AUTO_TEST_CASE(a_costly_memory_request_is_raised) {
  const auto row = costly_row({{"RequestMemory", 100}, {"MaxRequestMemory", classad::parse_expr("A14")}});
  const actors::queue::attempt_outcome outcome{.hold = actors::queue::memory_hold(row->id(), "slot", {})};
  actors::queue::transition change(row, 1000);
  change.assign(1, {}, {}, 60s);
  const classad::step_limit as_in_the_examiner(actors::queue::attribute_steps);
  auto tried = change;
  BOOST_TEST(!end_run_quickly(tried, outcome));
  end_run_in_full(change, outcome);
  BOOST_TEST(change.after().ad.integer("RequestMemory").value() == 1 << 14);
}

BOOST_AUTO_TEST_CASE(a_costly_list_of_files_hides_only_itself_from_other_users) {
  const auto names = submit::attributes_with_urls();
  const auto row = costly_row({{names.front(), classad::parse_expr("string(A14)")}, {names.back(), "plain"}});
  const auto shown = visible_ad(row, {"bob"});
  BOOST_TEST(shown->evaluate(names.front()).is_undefined());
  BOOST_TEST(shown->string(names.back()).value_or("") == "plain");
}

BOOST_AUTO_TEST_CASE(costly_priorities_count_as_none_and_are_read_in_batches) {
  pool site("START = false");
  const std::string text = costly() + "+PreJobPrio1 = ProcId == 7 ? 1 : (ProcId >= 0 ? A14 : 0)\n";
  const auto request = site.expand(text + "+SubmitEventNotes = string(PreJobPrio1)\nlog = /log\nqueue 500");
  const work_watch watch(site);
  site.call<actors::jobs_submitted>(request);
  site.pass(1s);
  BOOST_TEST(watch.most < batch_steps + quick_review_steps);
  BOOST_TEST(site.events("1.499") == "000");
  const auto wanted = site.expect<actors::submitter_demand>().requests;
  BOOST_TEST_REQUIRE(wanted.size() == 2U);
  BOOST_TEST(wanted[0].count == 1);
  BOOST_TEST(wanted[1].count == 499);
}

BOOST_AUTO_TEST_CASE(a_command_reads_costly_attributes_cheaply_and_leaves_policy_to_the_sweep) {
  pool site("START = false");
  site.submit(costly() + "+NumHolds = A14\n+TransferInput = string(A14)\nleave_in_queue = !Costly\nqueue");
  const work_watch watch(site);
  site.hold("1");
  site.remove("1");
  site.user = {"bob"};
  BOOST_TEST(site.states() == "X");
  BOOST_TEST(watch.most < 2 * quick_review_steps);
  site.pass(2min);
  BOOST_TEST(site.states() == "");
}

BOOST_AUTO_TEST_CASE(a_costly_exit_policy_is_obeyed_and_evaluated_apart) {
  pool site("NUM_CPUS = 1");
  site.submit(costly() +
              "on_exit_hold = Costly && ProcId == 0\nleave_in_queue = Costly && ProcId == 1\nqueue 3");
  const work_watch watch(site);
  site.pass(10s);
  BOOST_TEST(site.states() == "HC");
  BOOST_TEST(site.feed("1.2") == "submitted started terminated");
  BOOST_TEST(watch.most < 2 * quick_review_steps);
}

BOOST_AUTO_TEST_CASE(commands_may_overtake_a_costly_exit) {
  for (const auto action : {actors::job_action::edit, actors::job_action::remove}) {
    pool site;
    site.submit(costly() + "on_exit_hold = Costly\nqueue");
    overtake_examiner(
        site, [&] { site.pass(1s); },
        [&] {
          site.act(action, "1", {{"OnExitHold", classad::parse_expr("!Costly")}});
        });
    site.drain();
    BOOST_TEST(number(site.job("1.0"), "JobStatus") == (action == actors::job_action::edit ? 4 : 3));
    BOOST_TEST(is_at_rest(site));
  }
}

BOOST_AUTO_TEST_CASE(a_costly_constraint_selects_truly_and_keeps_no_job_from_starting) {
  pool site;
  site.submit(costly() + "requirements = false\nqueue 6");
  site.submit("hold = true\nqueue");
  site.settle();
  const work_watch watch(site);
  const auto removal = site.ask(
      actors::names::server,
      actors::change_jobs{.by = {"boss", /*admin=*/true},
                          .action = actors::job_action::remove,
                          .select = {{.constraint = classad::parse_expr("Costly && ProcId % 2 == 0")}}});
  site.release("2");
  site.settle();
  BOOST_TEST(launch_order(site) == "2.0");
  BOOST_TEST(site.answer(removal) == nullptr);
  BOOST_TEST(site.await_answer(removal).get<actors::jobs_changed>()->results.at(0).changed == 3);
  BOOST_TEST(site.states() == "III");
  BOOST_TEST(watch.most < 2 * quick_review_steps);
}

BOOST_AUTO_TEST_CASE(a_command_passes_one_that_searches_the_queue_many_times) {
  pool site("START = false");
  site.submit("queue");
  site.settle();
  const std::vector<actors::job_selector> strangers(5000, {.owner = "bob"});
  const auto search =
      site.ask(actors::names::server, actors::change_jobs{.by = site.user, .select = strangers});
  BOOST_TEST(site.hold("1").changed == 1);
  BOOST_TEST(site.answer(search) == nullptr);
  BOOST_TEST(site.await_answer(search).get<actors::jobs_changed>()->results.size() == strangers.size());
}

BOOST_FIXTURE_TEST_CASE(a_move_takes_a_costly_constraint, two_servers) {
  east.submit(costly() + "hold = true\nqueue 4");
  const work_watch watch(east);
  const actors::move_jobs some{
      east.user, {{.constraint = classad::parse_expr("Costly && ProcId > 0")}}, west.id(), "west"};
  BOOST_TEST(east.call<actors::jobs_changed>(some).results.at(0).changed == 3);
  BOOST_TEST(east.states() + '|' + west.states() == "H|HHH");
  BOOST_TEST(watch.most < 2 * quick_review_steps);
}

BOOST_AUTO_TEST_CASE(a_parcel_s_paths_take_bounded_work_and_a_costly_input_hides_none) {
  constexpr std::size_t count = 100;
  actors::job_parcel parcel{.cluster_ad = costly_row({})->ad.flattened()};
  while (parcel.jobs.size() < count) parcel.jobs.push_back({{"Iwd", fmt::format("/{}", parcel.jobs.size())}});
  parcel.cluster_ad.set("TransferInput", classad::parse_expr("string(A14)"));
  BOOST_TEST(actors::queue::paths_needed_by(parcel).size() == count);

  parcel.cluster_ad.set("UserLog", classad::parse_expr("string(A14)"));
  const classad::work_meter work;
  actors::queue::paths_needed_by(parcel);
  BOOST_TEST(work.steps() > classad::max_evaluation_steps);
  BOOST_TEST(work.steps() < classad::max_evaluation_steps + batch_steps);
}

BOOST_AUTO_TEST_CASE(a_page_of_the_mirror_ends_early_for_costly_jobs) {
  constexpr std::size_t count = 1100;
  pool site;
  site.submit(costly() +
              fmt::format("+TransferInput = ProcId > 0 ? string(A14) : \"\"\nhold = true\nqueue {}", count));
  site.ask(actors::names::reader, actors::follow_store{});
  site.settle();
  const auto page_for = [&](const actors::read_mirror_page& request) {
    const classad::work_meter work;
    auto page = site.call<store::mirror_page>(request, actors::names::reader);
    BOOST_TEST(work.steps() < actors::queue::steps_per_search + quick_review_steps);
    return page;
  };
  const store::mirror_page first = page_for({});
  const store::mirror_page second = page_for({first.position});
  BOOST_TEST((!first.complete && second.complete));
  BOOST_TEST(first.jobs.size() + second.jobs.size() == count);

  actors::read_mirror_page all_changed{second.position};
  for (const auto* page : {&first, &second}) {
    for (const store::mirror_row& row : page->jobs) all_changed.recheck[row.key] = ~row.digest;
  }
  BOOST_TEST(!page_for(all_changed).jobs.empty());
}

BOOST_AUTO_TEST_CASE(costly_grid_jobs_are_sorted_and_handed_over_in_batches) {
  for (const std::string attribute :
       {"+JobPrio = ProcId >= 0 ? A14 : 0", "+TransferInput = ProcId > 0 ? string(A14) : \"\""}) {
    bridged_pool site;
    const auto request =
        site.expand(costly() + attribute + "\nuniverse = grid\ngrid_resource = batch slurm\nqueue 600");
    const work_watch watch(site);
    site.call<actors::jobs_submitted>(request);
    site.settle();
    BOOST_TEST(watch.most >= batch_steps, attribute);
    BOOST_TEST(watch.most < 2 * batch_steps + quick_review_steps, attribute << ": " << watch.most);
    BOOST_TEST(site.sent<actors::bridge_order>() >= 600U);
    BOOST_TEST(site.job("1.599").contains("GridHandOver"));
  }
}

BOOST_FIXTURE_TEST_CASE(a_workflow_ends_under_a_costly_policy_though_an_edit_overtakes_it, workflow_folder) {
  pool site;
  site.submit(costly() + "on_exit_hold = !Costly\n" + describe(jobs("A")));
  const work_watch watch(site);
  overtake_examiner(
      site, [&] { site.pass(1s); }, [&] { site.edit("1", "Colour", "1"); });
  site.drain();
  BOOST_TEST(site.feed("1.0") == "submitted started edited terminated");
  BOOST_TEST(watch.most < 2 * quick_review_steps);
}

BOOST_AUTO_TEST_CASE(a_grid_job_ends_under_a_costly_policy_though_an_edit_overtakes_it) {
  bridged_pool site;
  site.remote.runs_for = 3s;
  site.submit_grid(costly() + "on_exit_hold = Costly\n+JobPrio = ProcId >= 0 ? A14 : 0\nqueue");
  const work_watch watch(site);
  overtake_examiner(
      site, [&] { site.run_for(30s); }, [&] { site.edit("1", "Colour", "1"); });
  site.run_for(1min);
  BOOST_TEST(site.feed("1.0") == "submitted started edited held");
  BOOST_TEST(site.remote.started.size() == 1U);
  BOOST_TEST(watch.most < 2 * quick_review_steps);
}

BOOST_AUTO_TEST_SUITE_END()
