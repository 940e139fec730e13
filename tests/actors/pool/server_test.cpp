#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(server)

BOOST_AUTO_TEST_CASE(nothing_is_answered_or_shown_before_it_is_on_disk) {
  pool site;
  site.settle();
  site.disk_stalled = true;
  const auto submission = site.ask(actors::names::server, site.expand("hold = true\nqueue"));
  site.settle();
  const auto listing = site.ask(actors::names::server, actors::find_jobs{});
  site.pass(1min);
  BOOST_TEST(!site.answer(submission));
  BOOST_TEST(!site.answer(listing));
  site.disk_stalled = false;
  BOOST_TEST(site.await_answer(listing).get<actors::jobs_found>()->jobs.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_failed_write_is_never_acknowledged_and_stops_the_node) {
  pool site;
  site.submit("hold = true\nqueue");
  site.store.fail_writes("the disk is full");
  const auto submission = site.ask(actors::names::server, site.expand("queue"));
  site.pass(1min);
  BOOST_TEST(!site.answer(submission));
  BOOST_TEST(site.ended.value() == "the disk is full");
  site.cut_power();
  BOOST_TEST(site.states() == "H");
}

BOOST_AUTO_TEST_CASE(a_key_gives_the_first_answer_also_while_that_is_under_way) {
  pool site;
  auto request = site.expand("hold = true\nqueue 2");
  request.idempotency_key = "k";
  const auto first = site.ask(actors::names::server, request);
  BOOST_TEST(site.call<actors::jobs_submitted>(request).cluster == 1);
  BOOST_TEST(site.await_answer(first).get<actors::jobs_submitted>()->cluster == 1);
  site.cut_power();
  BOOST_TEST(site.call<actors::jobs_submitted>(request).count == 2);
  request.by.user = "bob";
  BOOST_TEST(site.call<actors::jobs_submitted>(request).cluster == 2);
  BOOST_TEST(site.states() == "HHHH");
}

BOOST_AUTO_TEST_CASE(a_large_submission_is_staged_and_a_crash_discards_the_stage) {
  pool site;
  site.settle();
  site.ask(actors::names::server, site.expand("hold = true\nqueue 10001"));
  site.run_until([&] { return site.store.disk().size() > 5000; });
  site.cut_power();
  BOOST_TEST(site.states().empty());
  site.settle();
  BOOST_TEST(site.store.disk().size() < 10U);
  BOOST_TEST(site.submit("hold = true\nqueue 10001") == 2);
  site.cut_power();
  BOOST_TEST(site.call<actors::queue_summary>(actors::summarize_queue{}).all.held == 10001);
}

BOOST_AUTO_TEST_CASE(submit_events_of_a_staged_submission_are_logged_once_or_not_at_all) {
  for (int steps = 0;; ++steps) {
    pool site;
    site.settle();
    site.ask(actors::names::server, site.expand("hold = true\nlog = log\nqueue 1100"));
    bool busy = true;
    for (int step = 0; step < steps; ++step) busy = site.step();
    site.cut_power();
    site.settle();
    const bool queued = site.call<actors::queue_summary>(actors::summarize_queue{}).all.held == 1100;
    for (const char* job : {"1.0", "1.999", "1.1099"}) BOOST_TEST(site.events(job) == (queued ? "000" : ""));
    if (busy) continue;
    BOOST_TEST(queued);
    break;
  }
}

BOOST_AUTO_TEST_CASE(ids_wrap_past_living_jobs_and_history_keeps_namesakes_apart) {
  pool site("SCHEDD_CLUSTER_MAXIMUM_VALUE = 3");
  site.submit("hold = true\nqueue");
  std::string ids;
  for (int round = 0; round < 4; ++round) {
    ids += std::to_string(site.submit(fmt::format("+Round = {}\nqueue", round)));
    site.settle();
  }
  BOOST_TEST(ids == "2323");
  const auto namesakes = site.list(actors::job_source::history, {.ids = {{2, 0}}});
  BOOST_TEST(number(namesakes.at(0), "Round") == 2);
  BOOST_TEST(number(namesakes.at(1), "Round") == 0);
  site.submit("hold = true\nqueue");
  site.submit("hold = true\nqueue");
  BOOST_TEST(mentions(refusal_of([&] { site.submit("queue"); }), "SCHEDD_CLUSTER_MAXIMUM_VALUE"));
}

BOOST_AUTO_TEST_CASE(a_reserved_id_is_its_owners_across_a_crash_and_serves_once) {
  pool site;
  auto request = site.expand("hold = true\n+Tag = $(Cluster)\nqueue");
  site.cut_power();
  BOOST_TEST(site.submit("hold = true\nqueue") == 2);
  auto stolen = request;
  stolen.by.user = "bob";
  BOOST_TEST(mentions(refusal_of([&] { site.call<actors::jobs_submitted>(stolen); }), "not reserved"));
  BOOST_TEST(site.call<actors::jobs_submitted>(request).cluster == 1);
  BOOST_TEST(mentions(refusal_of([&] { site.call<actors::jobs_submitted>(request); }), "not reserved"));
}

BOOST_AUTO_TEST_CASE(a_refused_submission_queues_nothing_and_takes_no_id) {
  pool site("MAX_JOBS_PER_SUBMISSION = 5");
  site.host.broken_paths["/results/2.out"] = ENOENT;
  BOOST_TEST(mentions(refusal_of([&] { site.submit("output = /results/$(Process).out\nqueue 3"); }),
                      "/results/2.out"));
  const auto refusal_with = [&](const std::function<void(actors::submit_jobs&)>& spoil) {
    auto request = site.expand("queue 2");
    spoil(request);
    return refusal_of([&] { site.call<actors::jobs_submitted>(request); });
  };
  BOOST_TEST(mentions(refusal_with([](auto& bad) { bad.jobs[1].set("WantIOProxy", true); }), "Job 1"));
  BOOST_TEST(mentions(refusal_with([](auto& bad) { bad.jobs[1].set("JobStatus", 2); }), "JobStatus"));
  BOOST_TEST(mentions(refusal_with([](auto& bad) { bad.cluster_ad.set("Iwd", "here"); }), "absolute"));
  BOOST_TEST(mentions(refusal_with([](auto& bad) { bad.jobs.resize(6); }), "MAX_JOBS_PER_SUBMISSION"));
  BOOST_TEST(mentions(refusal_with([](auto& bad) { bad.by.user = "root"; }), "root"));
  BOOST_TEST(site.submit("queue") == 1);
}

BOOST_AUTO_TEST_CASE(the_server_sets_who_and_what_a_job_is) {
  pool site;
  auto request = site.expand("hold = true\nqueue 2");
  request.cluster_ad.set("Owner", "root");
  request.jobs[1].update({{"Owner", "root"}, {"ClusterId", 77}, {"ProcId", 0}});
  site.call<actors::jobs_submitted>(request);
  BOOST_TEST(text(site.job("1.1"), "Owner") == "ada");
  BOOST_TEST(text(site.job("1.1"), "GlobalJobId") == "node.example.org#1.1#1800000000");
  BOOST_TEST(mentions(refusal_of([&] { site.edit("1", "Owner", "\"root\""); }), "cannot be edited"));
  // After a restart, a running job's claim is charged by these.
  for (const char* amount : {"CpusProvisioned", "MemoryProvisioned", "DiskProvisioned"})
    BOOST_TEST(mentions(refusal_of([&] { site.edit("1", amount, "0"); }), "cannot be edited"));
}

BOOST_AUTO_TEST_CASE(users_change_only_their_own_jobs_and_see_only_their_own_environment) {
  pool site;
  site.submit("hold = true\nenvironment = \"KEY=secret\"\nqueue");
  const actors::find_jobs guess{.constraint = classad::parse_expr(R"(regexp("secret", Environment))")};
  site.user = {"bob"};
  BOOST_TEST(site.remove("1").denied == 1);
  BOOST_TEST(site.remove("all").matched == 0);
  BOOST_TEST(text(site.job("1.0"), "Environment") == "(none)");
  BOOST_TEST(site.list(actors::job_source::queue, guess).empty());
  site.user = {"bob", /*admin=*/true};
  BOOST_TEST(site.list(actors::job_source::queue, guess).size() == 1U);
  BOOST_TEST(site.remove("all").changed == 1);
}

BOOST_AUTO_TEST_CASE(pages_cover_the_queue_and_history_without_gap_or_repeat) {
  pool site;
  for (int cluster = 0; cluster < 3; ++cluster) site.submit("hold = true\nqueue 5");
  const auto ids_in = [&](actors::job_source source, const actors::find_jobs& query) {
    std::string ids;
    for (const auto& ad : site.list(source, query))
      ids += fmt::format("{}.{} ", number(ad, "ClusterId"), number(ad, "ProcId"));
    return ids;
  };
  const actors::find_jobs odd{
      .ids = {{3}, {1, 1}, {3, 3}}, .constraint = classad::parse_expr("ProcId % 2 == 1"), .limit = 2};
  BOOST_TEST(ids_in(actors::job_source::queue, odd) == "1.1 3.1 3.3 ");
  BOOST_TEST(site.list(actors::job_source::queue, {.limit = 4}).size() == 15U);
  site.remove("all");
  BOOST_TEST(ids_in(actors::job_source::history, odd) == "3.3 3.1 1.1 ");
  BOOST_TEST(site.list(actors::job_source::history, {.owners = {"ada"}, .limit = 4}).size() == 15U);
}

BOOST_AUTO_TEST_CASE(the_feed_counts_without_gaps_across_a_crash_and_tells_who_fell_off) {
  pool site("EVENT_FEED_MAX_BYTES = 2000");
  site.submit("hold = true\nqueue 3");
  site.cut_power();
  const auto waiting = site.ask(actors::names::server, actors::read_feed{3});
  site.remove("1.1");
  BOOST_TEST(site.await_answer(waiting).get<actors::feed_page>()->events.at(0).seq == 4U);
  const auto resumed = site.call<actors::feed_page>(actors::read_feed{1, 2});
  BOOST_TEST(to_string(resumed.events.at(0).job) == "1.1");
  BOOST_TEST(resumed.position == 3U);

  for (int edit = 0; edit < 50; ++edit) site.edit("1.0", "Note", "1");
  site.settle();
  const std::uint64_t oldest = site.call<actors::feed_page>(actors::read_feed{0}).behind.value();
  BOOST_TEST(site.call<actors::feed_page>(actors::read_feed{oldest - 1}).position == 54U);
}

BOOST_AUTO_TEST_CASE(a_full_disk_delays_a_log_but_loses_no_event_and_stalls_no_job) {
  pool site;
  site.submit("log = /log\nhold = true\nqueue");
  site.host.broken_paths["/log"] = ENOSPC;
  site.release("1");
  site.pass(1h);
  BOOST_TEST(site.states().empty());
  site.host.broken_paths.clear();
  site.pass(1min);
  BOOST_TEST(site.events("1.0") == "000 013 001 005");
}

BOOST_AUTO_TEST_CASE(a_personal_pool_stops_only_without_jobs_and_clients) {
  pool site("", /*idle_timeout=*/5min);
  site.submit("hold = true\nqueue");
  site.pass(1h);
  BOOST_TEST(!site.ended);
  site.remove("all");
  site.pass(4min);
  BOOST_TEST(!site.ended);
  site.pass(4min);
  BOOST_TEST(site.ended.value().empty());
}

BOOST_AUTO_TEST_SUITE_END()
