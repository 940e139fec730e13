#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <utility>

#include "actors/shares/explain.hpp"
#include "tests/actors/shares/model_pool.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(users)

/// `name` has taken all that it can, and has more to run.
model_pool flooded(std::string_view knobs, int cpus, const std::string& name, std::string_view job = "",
                   std::string_view machine = "") {
  model_pool pool(knobs);
  pool.add_machine(cpus, machine);
  pool.submit(name, 1000, job);
  pool.cycle();
  return pool;
}

/// Shows each claim as a slot whose job began 100 seconds ago.
void show_slots(model_pool& pool, std::string_view attributes) {
  for (const auto& holder : pool.state.submitters) {
    for (const auto& claim : holder.claims) {
      shares::offer& machine = *std::ranges::find(pool.state.offers, claim.machine, &shares::offer::machine);
      classad::ad slot = with_attributes(machine.ad, attributes);
      slot.update({{"TroupeClaim", claim.id}, {"CurrentRank", 0}, {"JobStart", pool.state.now - 100}});
      machine.claimed.push_back(actors::share(slot));
    }
  }
}

BOOST_AUTO_TEST_CASE(shares_follow_priority_floor_and_ceiling) {
  const auto split = [](auto adjust, std::string_view knobs = "") {
    model_pool pool(knobs);
    pool.add_machine(12);
    pool.submit("ann", 30);
    pool.submit("bob", 30);
    pool.user("bob").priority = 1500;
    adjust(pool.user("ann"), pool.user("bob"));
    BOOST_TEST(pool.settle() == 0);
    return pool.running();
  };
  BOOST_TEST(split([](auto&, auto&) {}) == "9 3");
  BOOST_TEST(split([](auto&, auto& bob) { bob.floor = 7; }) == "5 7");
  BOOST_TEST(split([](auto& ann, auto&) { ann.ceiling = 2; }) == "2 10");
  BOOST_TEST(split([](auto&, auto& bob) { bob.priority = 5e9; }) == "12 0");
  BOOST_TEST(split([](auto&, auto&) {}, "NEGOTIATOR_IGNORE_USER_PRIORITIES = true") == "12 0");
}

BOOST_AUTO_TEST_CASE(a_wide_job_that_overshoots_a_ceiling_costs_the_narrow_ones_nothing) {
  model_pool pool;
  pool.add_machine(12);
  pool.user("ann").ceiling = 4;
  pool.submit("ann", 3);
  pool.submit("ann", 10, "RequestCpus = 2");
  BOOST_TEST(pool.settle() == 0);
  BOOST_TEST(pool.running() == "5");
  pool.user("ann").ceiling = 3;
  BOOST_TEST(!pool.cycle().recalls.empty());
}

BOOST_AUTO_TEST_CASE(a_core_is_not_recalled_for_a_job_that_the_allocation_would_then_refuse) {
  model_pool pool("GROUP_NAMES = a b\nGROUP_QUOTA_a = 4.3\nGROUP_QUOTA_b = 5.7");
  pool.add_machine(12);
  pool.submit("a.ann", 100);
  pool.user("a.ann").ceiling = 4;
  pool.cycle();
  pool.user("a.ann").ceiling.reset();
  pool.submit("b.cy", 100);
  pool.submit("a.bob", 100, "RequestCpus = 2");
  BOOST_TEST(pool.settle(50) < 5);
  BOOST_TEST(pool.usage("a.bob") == 2);
}

BOOST_AUTO_TEST_CASE(one_name_on_two_queue_servers_has_one_share) {
  model_pool pool;
  pool.add_machine(12);
  pool.submit("ann", 30);
  pool.submit("bob", 30);
  shares::submitter twin = pool.user("ann");
  twin.where.node = "second";
  pool.state.submitters.push_back(twin);
  pool.cycle();
  BOOST_TEST(pool.usage("bob") == 6);
}

BOOST_AUTO_TEST_CASE(only_the_machine_that_a_job_gets_is_judged_singly) {
  model_pool pool;
  for (int count = 0; count < 50; ++count) pool.add_machine(1);
  for (const char* name : {"ann", "bob", "cy"}) pool.submit(name, 10);
  BOOST_TEST(pool.cycle().matches.size() == 30U);
  BOOST_TEST(pool.last.work.judgements == 30U);

  model_pool alone = flooded("", 8, "ann");
  BOOST_TEST(alone.cycle().work.judgements == 0U);
  BOOST_TEST(alone.last.recalls.empty());
}

BOOST_AUTO_TEST_CASE(concurrency_limits_count_amounts_and_may_depend_on_the_machine) {
  model_pool pool = flooded("MATLAB_LIMIT = 4", 8, "ann", "ConcurrencyLimits = \"Matlab:2\"");
  BOOST_TEST(pool.running_after_cycle() == "2");
  BOOST_TEST((pool.last.waiting.at(0).cause == shares::obstacle::concurrency_limit));
  pool.submit("bob", 5, "ConcurrencyLimits = \"matlab:2\"");
  BOOST_TEST(pool.settle() == 1);
  BOOST_TEST(pool.running() == "1 1");

  model_pool racks("CONCURRENCY_LIMIT_DEFAULT_net = 2\nnet.b_LIMIT = 3");
  racks.add_machine(8, "Rack = \"a\"");
  racks.add_machine(8, "Rack = \"b\"");
  racks.submit("ann", 20, "ConcurrencyLimits = strcat(\"net.\", TARGET.Rack)");
  BOOST_TEST(racks.running_after_cycle() == "5");
}

BOOST_AUTO_TEST_CASE(a_newcomer_gets_a_share_and_then_nothing_moves) {
  const auto arrive = [](const std::string& knobs, const std::string& name, std::string_view job = "") {
    model_pool pool = flooded("GROUP_NAMES = a b\n" + knobs, 12, "a.ann");
    pool.submit(name, 100, job);
    const int ended = pool.settle();
    return fmt::format("{} after {}", pool.running(), ended);
  };
  const std::string lending = "GROUP_QUOTA_a = 8\nGROUP_QUOTA_b = 4\nGROUP_ACCEPT_SURPLUS = true";
  BOOST_TEST(arrive(lending, "a.bob") == "6 6 after 6");
  BOOST_TEST(arrive(lending, "b.bob") == "8 4 after 4");
  BOOST_TEST(arrive(lending, "b.bob", "Requirements = false") == "12 0 after 0");
  BOOST_TEST(arrive("GROUP_QUOTA_a = 4", "a.bob") == "2 2 after 2");
  BOOST_TEST(arrive("GROUP_QUOTA_a = 30\nGROUP_QUOTA_b = 10", "b.bob") == "9 3 after 3");
  BOOST_TEST(arrive("GROUP_QUOTA_a = 2\nGROUP_AUTOREGROUP = true", "bob") == "6 6 after 6");

  model_pool odd = flooded("", 5, "ann");
  odd.submit("bob", 100);
  odd.user("ann").priority = 501;
  BOOST_TEST(odd.settle() == 2);
}

BOOST_AUTO_TEST_CASE(recalled_cores_do_not_go_back_to_their_holder) {
  model_pool mixed = flooded("", 4, "ann");
  mixed.submit("ann", 100, "RequestMemory = 64");
  mixed.submit("bob", 100);
  BOOST_TEST(mixed.settle() == 2);
  BOOST_TEST(mixed.running() == "2 2");

  model_pool stepped =
      flooded("GROUP_NAMES = a b\nGROUP_QUOTA_a = 30\nGROUP_QUOTA_b = 10\nGROUP_QUOTA_ROUND_ROBIN_RATE = 1",
              12, "a.ann");
  stepped.submit("b.bob", 100);
  BOOST_TEST(stepped.settle() == 3);
  BOOST_TEST(stepped.running() == "9 3");
}

BOOST_AUTO_TEST_CASE(a_lowered_quota_limit_or_ceiling_recalls_the_excess) {
  const char* licensed = "ConcurrencyLimits = \"x\"";
  for (const char* lowered : {"X_LIMIT = 3", "GROUP_NAMES = a\nGROUP_QUOTA_a = 3", ""}) {
    model_pool pool = flooded("", 8, "a.ann", licensed);
    pool.rules = shares::policy(config::settings::from_text(lowered));
    if (!*lowered) pool.user("a.ann").ceiling = 3;
    BOOST_TEST(pool.settle() == 5);
    BOOST_TEST(pool.running() == "3");
  }
}

BOOST_AUTO_TEST_CASE(a_machine_is_held_for_a_wide_job) {
  model_pool pool = flooded("", 12, "ann");
  pool.submit("bob", 5, "RequestCpus = 8");
  BOOST_TEST(pool.settle(3) == 3);
  BOOST_TEST(pool.running_after_cycle() == "9 0");
  BOOST_TEST((pool.last.waiting.back().cause == shares::obstacle::room_held));
  BOOST_TEST(pool.settle() == 5);
  BOOST_TEST(pool.running() == "4 8");

  model_pool given_up = flooded("", 4, "ann");
  given_up.submit("bob", 1, "RequestCpus = 4");
  given_up.settle(2);
  given_up.user("bob").requests.clear();
  BOOST_TEST(given_up.running_after_cycle() == "4 0");
}

BOOST_AUTO_TEST_CASE(a_hold_does_not_take_the_room_that_its_own_user_owes) {
  model_pool pool("GROUP_NAMES = a b\nGROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 2\nGROUP_ACCEPT_SURPLUS = true");
  pool.add_machine(2, "Fast = true");
  pool.submit("a.ann", 100, "RequestCpus = 2");
  pool.cycle();
  pool.add_machine(4);
  pool.submit("cy", 100);
  const auto wide = std::exchange(pool.user("a.ann").requests, {});
  pool.cycle();
  pool.user("a.ann").requests = wide;
  BOOST_TEST_REQUIRE(pool.cycle().carried.holds.size() == 1U);

  pool.submit("b.bob", 1, "RequestCpus = 2; Requirements = TARGET.Fast");
  BOOST_TEST_REQUIRE(pool.cycle().recalls.front().claim == 1U);
  pool.end_claim(1);
  BOOST_TEST(pool.running_after_cycle() == "0 4 2");
  BOOST_TEST(pool.last.carried.holds.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_user_who_has_yielded_waits_a_turn_for_a_hold) {
  model_pool pool = flooded("", 4, "ann");
  pool.submit("bob", 100);
  BOOST_TEST(pool.settle() == 2);
  pool.user("ann").priority = 1;
  pool.user("ann").requests.clear();
  pool.submit("ann", 1, "RequestCpus = 2");
  pool.state.now += 59;
  BOOST_TEST(pool.cycle().carried.holds.empty());
  pool.state.now += 1;
  BOOST_TEST(pool.cycle().carried.holds.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_job_that_will_overshoot_a_ceiling_is_all_in_its_groups_allocation) {
  model_pool pool("GROUP_NAMES = a\nGROUP_QUOTA_a = 10");
  pool.add_machine(10);
  pool.user("a.ann").ceiling = 4;
  pool.submit("a.ann", 9, "RequestCpus = 3");
  for (int cycle = 0; cycle < 2; ++cycle) BOOST_TEST(pool.cycle().groups.at(1).allocation == 6);
}

BOOST_AUTO_TEST_CASE(a_wide_job_gets_past_a_full_quota_a_small_share_and_its_own_narrow_jobs) {
  model_pool capped = flooded("GROUP_NAMES = a\nGROUP_QUOTA_a = 4", 12, "a.ann");
  capped.submit("a.bob", 1, "RequestCpus = 3");
  BOOST_TEST(capped.settle() == 3);
  BOOST_TEST(capped.running() == "1 3");

  model_pool small = flooded(
      "GROUP_NAMES = a b\nGROUP_QUOTA_a = 6\nGROUP_QUOTA_b = 2\nGROUP_ACCEPT_SURPLUS = true", 8, "a.ann");
  small.submit("b.bob", 1, "RequestCpus = 8");
  small.cycle();
  ++small.state.now;
  BOOST_TEST(small.settle() == 8);
  BOOST_TEST(small.running() == "0 8");

  model_pool own = flooded("", 4, "ann");
  own.submit("ann", 1, "RequestCpus = 4");
  BOOST_TEST(own.settle() == 0);
  std::ranges::reverse(own.user("ann").requests);
  BOOST_TEST(own.settle() == 4);
  BOOST_TEST(own.user("ann").claims.begin()->weight == 4);
}

BOOST_AUTO_TEST_CASE(a_machine_evicts_for_a_job_that_it_ranks_higher_and_keeps_the_room_for_it) {
  const auto preemptions = [](std::string_view knobs, std::string_view slot) {
    model_pool pool = flooded(knobs, 4, "ann", "", "Rank = TARGET.Urgent =?= true");
    show_slots(pool, slot);
    pool.submit("bob", 2, "Urgent = true");
    pool.user("bob").priority = 1e9;
    const auto evicted = pool.cycle().preemptions;
    BOOST_TEST(pool.cycle().preemptions.empty());
    for (const auto& each : evicted) pool.end_claim(each.claim);
    return pool.running_after_cycle();
  };
  BOOST_TEST(preemptions("", "MaxJobRetirementTime = 100") == "2 2");
  BOOST_TEST(preemptions("", "MaxJobRetirementTime = 101") == "4 0");
  BOOST_TEST(preemptions("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true", "MaxJobRetirementTime = 101") ==
             "2 2");
  BOOST_TEST(preemptions("NEGOTIATOR_CONSIDER_PREEMPTION = false", "") == "4 0");
}

/// Each machine runs one job of ann's on its four CPUs, and prefers bob's, of which as many wait.
model_pool all_outranked(std::size_t machines, const std::string& knobs, const std::string& job) {
  model_pool pool(knobs);
  const auto count = static_cast<std::int64_t>(machines);
  while (pool.state.offers.size() < machines) pool.add_machine(4, "Rank = TARGET.Urgent =?= true");
  pool.submit("ann", count, job + "; RequestCpus = 4");
  pool.cycle();
  show_slots(pool, "");
  pool.submit("bob", count, job + "; Urgent = true");
  return pool;
}

BOOST_AUTO_TEST_CASE(preempting_on_every_machine_takes_a_few_looks_at_each) {
  constexpr std::size_t machines = 200;
  // Each eviction leaves room over: too little for a further job, or enough for one that the limit refuses.
  for (const char* job : {"RequestCpus = 3", "ConcurrencyLimits = \"x\""}) {
    BOOST_TEST_INFO_SCOPE(job);
    model_pool pool = all_outranked(machines, fmt::format("X_LIMIT = {}", machines), job);
    for (const std::size_t preempted : {machines, std::size_t{0}}) {
      BOOST_TEST(pool.cycle().preemptions.size() == preempted);
      BOOST_TEST(pool.last.carried.holds.size() == machines);
      BOOST_TEST(pool.last.work.judgements <= 3 * machines);
      BOOST_TEST(pool.last.work.claims_visited <= 2 * machines);
    }
  }
}

BOOST_AUTO_TEST_CASE(jobs_share_what_one_eviction_frees) {
  model_pool pool = all_outranked(8, "", "RequestCpus = 1");
  BOOST_TEST(pool.cycle().preemptions.size() == 2U);
  BOOST_TEST(pool.last.carried.holds.size() == 8U);
}

BOOST_AUTO_TEST_CASE(preempted_room_never_goes_back_in_whichever_order_it_falls_free) {
  std::vector<actors::claim_id> order{1, 2, 3};
  do {
    model_pool pool = all_outranked(3, "", "RequestCpus = 4");
    pool.user("bob").priority = 1e9;
    BOOST_TEST_REQUIRE(pool.cycle().preemptions.size() == 3U);
    for (const actors::claim_id claim : order) {
      pool.end_claim(claim);
      pool.submit("ann", 1, "RequestCpus = 4");
      pool.cycle();
    }
    BOOST_TEST(pool.running() == "0 12", pool.running()
                                             << " after " << fmt::to_string(fmt::join(order, " ")));
  } while (std::ranges::next_permutation(order).found);
}

BOOST_AUTO_TEST_CASE(priority_preempts_only_when_asked_and_only_up_to_the_share) {
  const auto preemptions = [](std::string_view knobs, double holder_priority) {
    model_pool pool = flooded(knobs, 12, "ann");
    show_slots(pool, "");
    pool.user("ann").priority = holder_priority;
    pool.submit("bob", 100);
    const std::size_t count = pool.cycle().preemptions.size();
    BOOST_TEST(pool.cycle().preemptions.empty());
    return count;
  };
  const char* worse = "PREEMPTION_REQUIREMENTS = RemoteUserPrio > 1.2 * SubmitterUserPrio";
  BOOST_TEST(preemptions("", 1500) == 0U);
  BOOST_TEST(preemptions(worse, 1500) == 9U);
  BOOST_TEST(preemptions(worse, 550) == 0U);
}

std::string why(const model_pool& pool, const std::string& name, std::string_view job) {
  const auto told = shares::explain(pool.rules, pool.state, name + "@localdomain", job_ad(job));
  return fmt::format("{}{}\n{}\n{}", told.stuck ? "stuck: " : "", told.summary,
                     fmt::join(told.evidence, "\n"), told.remedy);
}

void check_says(const std::string& answer, std::initializer_list<const char*> parts) {
  BOOST_TEST_MESSAGE(answer << "\n");
  for (const char* part : parts)
    BOOST_TEST(answer.find(part) != std::string::npos, part << " is not in:\n" << answer);
}

BOOST_AUTO_TEST_CASE(why_names_what_excludes_every_machine) {
  model_pool pool;
  check_says(why(pool, "ann", ""), {"stuck: The pool has no machines."});
  pool.add_machine(4, "OpSys = \"LINUX\"; Fast = true");
  pool.add_machine(8, "OpSys = \"LINUX\"; Requirements = START; Start = Cpus > 0 && Project == \"x\"");
  check_says(why(pool, "ann", "Requirements = TARGET.Cpus >= RequestCpus && OpSys == \"WINDOWS\""),
             {"stuck: No machine meets the job's requirement OpSys == \"WINDOWS\" (0 of 2 match).",
              "2  \"LINUX\"", "2 machines would then meet them"});
  check_says(why(pool, "ann", "Requirements = TARGET.OpSis == 1"), {"Did you mean OpSys?"});
  check_says(why(pool, "ann", "Requirements = Fast && Cpus > 4"),
             {"matches 1 of 2, and those fail another clause"});
  check_says(why(pool, "ann", "Requirements = Cpus > 4"),
             {"1 of 1 require Project == \"x\"", "The job's Project is undefined."});
  check_says(why(pool, "ann",
                 "Project = \"x\"; RequestMemory = 9000; Requirements = TARGET.Memory >= RequestMemory"),
             {"it requests 9000 MiB of memory, and the most that one could give it is 8192 MiB",
              "request_memory to 8192 MB"});
  check_says(why(pool, "ann", "RequestCpus = 6"), {"one which suits it could give it is 4 CPUs"});
  check_says(why(pool, "ann", ""), {"The job can start: m0 has room"});
}

BOOST_AUTO_TEST_CASE(why_names_the_quota_limit_ceiling_hold_or_users) {
  model_pool pool =
      flooded("GROUP_NAMES = a\nGROUP_QUOTA_a = 3\nX_LIMIT = 3", 8, "a.ann", "ConcurrencyLimits = \"x\"");
  check_says(why(pool, "a.bob", ""), {"The job waits for the quota of group a: 3 of 3 are in use",
                                      "a.ann@localdomain", "GROUP_QUOTA_a so that the group has 4"});
  check_says(why(pool, "a.bob", "RequestCpus = 4"),
             {"stuck: The job can never start: it needs 4, and the whole quota of group a is 3."});
  check_says(why(pool, "cy", "ConcurrencyLimits = \"x\""), {"concurrency limit x: 3 of 3", "X_LIMIT to 4"});
  pool.submit("cy", 100);
  pool.submit("di", 100);
  pool.cycle();
  check_says(why(pool, "cy", ""),
             {"are busy with jobs of a.ann@localdomain, cy@localdomain", "behind 1 other user."});
  pool.submit("ed", 1, "RequestCpus = 3");
  pool.cycle();
  check_says(why(pool, "ed", "RequestCpus = 3"), {"first in line, and m0 is held for it"});
  pool.user("cy").ceiling = 3;
  check_says(why(pool, "cy", ""), {"cy@localdomain has reached its ceiling: it holds 3 of 3."});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
