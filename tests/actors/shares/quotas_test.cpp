#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "actors/shares/limits.hpp"
#include "runtime/system/file.hpp"
#include "tests/actors/shares/model_pool.hpp"
#include "tests/runtime/config/fixtures.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(quotas)

const std::string two_groups = "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 5\nGROUP_QUOTA_b = 5\n";
const std::string scaled = "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false\n";

std::string compete(const std::string& knobs, int cpus,
                    const std::vector<std::pair<std::string, int>>& demand) {
  model_pool pool(knobs);
  pool.add_machine(cpus);
  for (const auto& [name, count] : demand) pool.submit(name, count);
  return pool.running_after_cycle();
}

std::string column(const model_pool& pool, double shares::group_report::*field) {
  std::string text;
  for (const auto& row : shares::tabulate_quotas(pool.rules, pool.state).groups) {
    text += fmt::format("{}={:g} ", pool.rules.groups[row.group].name, row.*field);
  }
  return text;
}

std::string loop_lines(const shares::outcome& result) {
  std::string text;
  for (const std::string& line : result.log) {
    for (const char* wanted : {"RR iter", "skipping, no sub", "Filtering"}) {
      if (line.find(wanted) != std::string::npos) text += line + "\n";
    }
  }
  return text;
}

BOOST_AUTO_TEST_CASE(quotas_flow_down_and_an_inner_one_counts_once) {
  model_pool pool(
      "GROUP_NAMES = b.y, c, a, B.x, b\nGROUP_QUOTA_a = 20\nGROUP_QUOTA_DYNAMIC_b = 0.5\n"
      "GROUP_QUOTA_DYNAMIC_c = 0.25\nGROUP_QUOTA_DYNAMIC_b.x = 0.6\n"
      "GROUP_QUOTA_DYNAMIC_b.y = 0.6");
  pool.add_machine(100);
  BOOST_TEST(column(pool, &shares::group_report::subtree_quota) ==
             "<none>=100 a=20 b=40 B.x=20 b.y=20 c=20 ");
  BOOST_TEST(column(pool, &shares::group_report::quota) == "<none>=20 a=20 b=0 B.x=20 b.y=20 c=20 ");
}

BOOST_AUTO_TEST_CASE(surplus_is_split_by_quota_and_then_among_those_without) {
  const std::string knobs =
      "GROUP_NAMES = a b c z\nGROUP_QUOTA_a = 10\nGROUP_QUOTA_b = 20\nGROUP_QUOTA_c = "
      "30\nGROUP_ACCEPT_SURPLUS = true";
  BOOST_TEST(compete(knobs, 60, {{"a.u", 100}, {"b.u", 25}, {"c.u", 6}, {"z.u", 10}}) == "29 25 6 0");
  BOOST_TEST(compete(knobs, 60, {{"a.u", 20}, {"b.u", 25}, {"c.u", 6}, {"z.u", 10}}) == "20 25 6 9");
}

BOOST_AUTO_TEST_CASE(a_remainder_is_used_and_rotates_with_or_without_weights) {
  for (const std::string weights : {"true", "false"}) {
    model_pool pool(
        "GROUP_NAMES = a b c\nGROUP_QUOTA_DYNAMIC_a = 1\nGROUP_QUOTA_DYNAMIC_b = 1\nGROUP_QUOTA_DYNAMIC_c = "
        "1\n"
        "GROUP_ACCEPT_SURPLUS = true\nNEGOTIATOR_USE_SLOT_WEIGHTS = " +
        weights);
    pool.add_machine(10);
    for (const char* name : {"a.u", "b.u", "c.u"}) pool.submit(name, 20);
    BOOST_TEST(pool.settle() == 0);
    BOOST_TEST(pool.running() == "4 3 3");
    for (const char* expected : {"3 4 3", "3 3 4"}) {
      pool.state.now += 5;
      BOOST_TEST(pool.settle() == 0);
      pool.state.now += 95;
      BOOST_TEST(pool.settle() == 1);
      BOOST_TEST(pool.running() == expected);
    }
  }
}

BOOST_AUTO_TEST_CASE(half_a_core_is_not_nothing) {
  BOOST_TEST(compete("GROUP_NAMES = a\nGROUP_QUOTA_a = 0.5", 10, {{"a.u", 5}}) == "1");
  BOOST_TEST(compete("GROUP_NAMES = a\nGROUP_QUOTA_DYNAMIC_a = 0.07", 100, {{"a.u", 50}}) == "7");
}

BOOST_AUTO_TEST_CASE(round_robin_shares_the_machines_that_both_want) {
  for (const auto& [rate, expected] : {std::pair{"2", "4 2"}, {"1e100", "6 0"}}) {
    model_pool pool(fmt::format(
        "GROUP_NAMES = a b\nGROUP_QUOTA_a = 8\nGROUP_QUOTA_b = 4\nGROUP_QUOTA_ROUND_ROBIN_RATE = {}", rate));
    pool.add_machine(6, "Fast = true");
    pool.add_machine(6);
    for (const char* name : {"a.u", "b.u"}) pool.submit(name, 20, "Requirements = TARGET.Fast");
    BOOST_TEST(pool.running_after_cycle() == expected);
  }
  BOOST_TEST(compete(two_groups + "GROUP_QUOTA_ROUND_ROBIN_RATE = 1", 10, {{"a.u", 20}}) == "5");
}

BOOST_AUTO_TEST_CASE(priorities_decay_and_users_fill_like_water) {
  const model_pool pool;
  const std::chrono::hours day{24};
  BOOST_TEST(pool.rules.decayed(0.5, 100, day) == 50.25);
  BOOST_TEST(pool.rules.decayed(50.25, 0, day) == 25.125);
  BOOST_TEST(pool.rules.decayed(50.25, 0, 30 * day) == 0.5);
  BOOST_TEST(compete("", 12, {{"ann", 30}, {"bob", 30}, {"cy", 2}}) == "5 5 2");
}

BOOST_AUTO_TEST_CASE(stale_counts_empty_a_group_between_iterations) {
  model_pool pool(two_groups + "GROUP_QUOTA_ROUND_ROBIN_RATE = 1\nNEGOTIATOR_CONSIDER_PREEMPTION = false");
  pool.add_machine(10);
  pool.submit("a.u1", 2);
  const std::string step = "group quotas: entering RR iteration n= ";
  BOOST_TEST(loop_lines(pool.cycle(true)) == step + "1\n" + step + "2\n");
  BOOST_TEST(pool.running() == "2");
  const char* const totals =
      "group quotas: groups= 3  requesting= 1  served= 1  unserved= 0  slots= 10  requested= 2  allocated= "
      "2  surplus= 8";
  for (const char* line :
       {"group quotas: group= a  quota= 5  requested= 2  allocated= 2  unallocated= 0", totals,
        "Group a - BEGIN NEGOTIATION with a quota limit of 1", "Group b - skipping, zero slots allocated",
        "Group <none> - skipping, zero slots allocated"}) {
    BOOST_TEST(std::ranges::count(pool.last.log, line) > 0, line);
  }

  pool.end_claim(1);
  pool.end_claim(2);
  pool.user("a.u1").stale_running = 2;
  BOOST_TEST(loop_lines(pool.cycle(true)) ==
             step + "1\nFiltering submitter a.u1@localdomain with no idle jobs\n" + step +
                 "2\nGroup a - skipping, no submitters (usage=0)\n" + step + "0\n");
  BOOST_TEST(pool.last.work.negotiations == 0U);
  BOOST_TEST(pool.last.work.judgements == 0U);
  BOOST_TEST(pool.cycle().log.empty());
  BOOST_TEST(pool.last.work.groups_visited == 2U);

  pool.user("a.u1").stale_running = 0;
  BOOST_TEST(loop_lines(pool.cycle(true)) == step + "0\n");
  pool.submit("a.u1", 2, "Requirements = false");
  BOOST_TEST(loop_lines(pool.cycle(true)) ==
             step + "1\n" + step + "2\nGroup a - skipping, no submitters (usage=0)\n" + step + "0\n");
}

BOOST_AUTO_TEST_CASE(quotas_hold_on_one_partitionable_slot) {
  BOOST_TEST(compete(two_groups, 10, {{"a.u1", 20}, {"b.u2", 2}}) == "5 2");
  BOOST_TEST(compete(two_groups + "GROUP_ACCEPT_SURPLUS_a = true", 10, {{"a.u1", 20}, {"b.u2", 2}}) == "8 2");
  const std::string too_much = "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 30\nGROUP_QUOTA_b = 10\n";
  BOOST_TEST(compete(too_much + scaled, 12, {{"a.u1", 20}, {"b.u2", 20}}) == "9 3");
  BOOST_TEST(compete(too_much, 12, {{"a.u1", 20}, {"b.u2", 20}}) == "12 0");
  const std::string nested =
      "GROUP_NAMES = p, p.hep, p.lep, c\nGROUP_QUOTA_DYNAMIC_p = 0.75\nGROUP_QUOTA_DYNAMIC_c = 0.25\n"
      "GROUP_QUOTA_DYNAMIC_p.hep = 0.5\nGROUP_QUOTA_DYNAMIC_p.lep = 0.5\nGROUP_ACCEPT_SURPLUS_p.hep = true\n";
  for (const std::string& knobs : {nested, nested + scaled}) {
    BOOST_TEST(compete(knobs, 16, {{"p.hep.u1", 30}, {"p.lep.u2", 2}, {"c.u3", 1}}) == "10 2 1");
  }
  model_pool pool(too_much);
  pool.add_machine(12);
  BOOST_TEST(shares::tabulate_quotas(pool.rules, pool.state)
                 .warnings.at(0)
                 .starts_with("The quotas in the pool add up to 40, but it has 12"));
}

BOOST_AUTO_TEST_CASE(strict_caps_sorting_and_autoregroup) {
  const std::string crowded =
      "GROUP_NAMES = p p.x p.y\nGROUP_QUOTA_p = 6\nGROUP_QUOTA_p.x = 5\nGROUP_QUOTA_p.y = 5\n";
  const std::vector<std::pair<std::string, int>> both{{"p.x.u", 9}, {"p.y.u", 9}};
  BOOST_TEST(compete(crowded, 20, both) == "5 1");
  BOOST_TEST(compete(crowded + "GROUP_SORT_EXPR = AccountingGroup != \"p.y\"", 20, both) == "1 5");
  BOOST_TEST(compete(crowded + "NEGOTIATOR_STRICT_ENFORCE_QUOTA = false", 20, both) == "5 5");
  BOOST_TEST(compete(two_groups + "GROUP_AUTOREGROUP_a = true", 20, {{"a.u", 30}, {"b.u", 30}, {"cy", 3}}) ==
             "12 5 3");
}

BOOST_AUTO_TEST_CASE(a_job_that_its_quota_never_admits_blocks_nobody) {
  model_pool pool(two_groups + "GROUP_ACCEPT_SURPLUS_b = true");
  pool.add_machine(10);
  pool.submit("a.u1", 3, "RequestCpus = 6");
  pool.submit("a.u1", 2);
  pool.submit("b.u2", 20);
  BOOST_TEST(pool.settle() == 0);
  BOOST_TEST(pool.running() == "2 8");
  BOOST_TEST(pool.last.carried.holds.empty());
  BOOST_TEST((pool.last.waiting.at(0).cause == shares::obstacle::quota));
}

BOOST_AUTO_TEST_CASE(weights_follow_the_knob) {
  model_pool pool("SLOT_WEIGHT = Memory / 512\nGROUP_NAMES = a\nGROUP_QUOTA_DYNAMIC_a = 0.5");
  pool.add_machine(8);
  pool.submit("a.u", 8, "RequestMemory = 2048");
  BOOST_TEST(pool.cycle().matches.size() == 2U);
  BOOST_TEST(pool.last.pool_size == 16);
}

BOOST_AUTO_TEST_CASE(bad_configurations_are_refused_with_their_line) {
  const auto refused = [](const char* knobs, const char* cause) {
    return refuses([&] { model_pool{knobs}; }, cause);
  };
  BOOST_TEST(refused("\nGROUP_NAMES = a.x", "line 2: GROUP_NAMES = a.x: 'a.x' needs its parent 'a'"));
  BOOST_TEST(refused("GROUP_NAMES = a, A", "is listed twice"));
  BOOST_TEST(refused("GROUP_NAMES = <NONE>", "is the root's name"));
  BOOST_TEST(refused("GROUP_NAMES = a a.", "has an empty part"));
  BOOST_TEST(
      refused("GROUP_NAMES = a\nGROUP_QUOTA_a = -1", "line 2: GROUP_QUOTA_a = -1: it must be at least 0"));
  BOOST_TEST(refused("GROUP_NAMES = a\nGROUP_QUOTA_DYNAMIC_a = 50", "it must be at most 1"));
  BOOST_TEST(refused("GROUP_NAMES = a\nGROUP_USERS_b = ann", "'b' is not in GROUP_NAMES"));
  BOOST_TEST(refused("GROUP_SORT_EXPR = 1 +", "line 1: GROUP_SORT_EXPR"));
  const model_pool doubtful(
      "GROUP_NAMES = a\nGROUP_QUOTA_b = 1\nGROUP_QUOTA_a = 1\nGROUP_QUOTA_DYNAMIC_a = 1\nX_LIMIT = few");
  BOOST_TEST(doubtful.rules.warnings.size() == 3U);
}

BOOST_AUTO_TEST_CASE(names_decide_groups_access_factors_and_limits) {
  const model_pool pool(
      "UID_DOMAIN = here\nGROUP_NAMES = a a.x a.y b\nGROUP_USERS_a = ann, *@Lab\nGROUP_USERS_a.y = bob\n"
      "GROUP_PRIO_FACTOR_a = 7\nACCOUNTANT_LOCAL_DOMAIN = here\nMATLAB_LIMIT = 4\nbig.one_LIMIT = 1\n"
      "CONCURRENCY_LIMIT_DEFAULT_big = 9");
  const shares::group_tree& tree = pool.rules.groups;
  BOOST_TEST(tree[tree.place("A.X.ann@a.y.org")].name == "a.x");
  BOOST_TEST(tree[tree.place("a.z.ann")].name == "a");
  BOOST_TEST(tree.place("a@here") == shares::root_group);
  BOOST_TEST(!tree.refusal("ann", "a.x.ann"));
  BOOST_TEST(!tree.refusal("cy@lab", "a.cy"));
  BOOST_TEST(!tree.refusal("bob@here", "a.y.bob"));
  BOOST_TEST(!tree.refusal("bob", "b.bob"));
  BOOST_TEST(tree.refusal("ann@elsewhere", "a.ann").has_value());
  BOOST_TEST(tree.refusal("bob", "A.z.ann").value_or("") ==
             "bob may not use the accounting group a: GROUP_USERS_a does not list them");

  BOOST_TEST(pool.rules.priority_factor("a.x.ann@there") == 7);
  BOOST_TEST(pool.rules.priority_factor("ann@here") == 1000);
  BOOST_TEST(pool.rules.priority_factor("ann@there") == 1e7);
  BOOST_TEST(pool.rules.priority_factor("nice-user.ann@here") == 1e10);
  BOOST_TEST(pool.rules.limit_of("matlab") == 4);
  BOOST_TEST(pool.rules.limit_of("big.one") == 1);
  BOOST_TEST(pool.rules.limit_of("big.two") == 9);
  BOOST_TEST(pool.rules.limit_of("other") == 2308032);
  BOOST_TEST(shares::limits_on(job_ad("ConcurrencyLimits = \"z:0, A:1.5 a\""), {}, 0) == "a:2.5,z");
  BOOST_TEST(config::settings::from_text("").integer("NUM_CPUS") > 0);
}

BOOST_AUTO_TEST_CASE(the_manual_has_the_figures_of_the_example) {
  const std::filesystem::path source = TROUPE_SOURCE;
  const std::string manual = read_file(source / "docs/shares.md");
  const std::string example = read_file(source / "examples/shares/shares.conf");
  for (const std::string& line : split_list(example, "\n")) {
    BOOST_TEST((line.starts_with('#') || manual.find(line + "\n") != std::string::npos), line);
  }
  model_pool pool(example);
  pool.add_machine(100);
  pool.submit("physics.hep.ann", 100);
  pool.submit("physics.hep.bob", 100);
  pool.user("physics.hep.bob").priority = 1500;
  pool.submit("ops.olga", 4);
  pool.submit("physics.lep.cy", 12);
  pool.submit("chemistry.di", 200);
  for (const shares::group_report& row : pool.cycle().groups) {
    const std::string text = fmt::format("| `{}` | {:g} | {:g} | {:g} |", pool.rules.groups[row.group].name,
                                         row.quota, row.demand, row.allocation);
    BOOST_TEST((row.demand == 0 || manual.find(text) != std::string::npos), text);
  }
  BOOST_TEST(pool.running() == "36 12 4 12 36");

  pool.rules = shares::policy(config::settings::from_text(example + "GROUP_ACCEPT_SURPLUS_physics = true"));
  BOOST_TEST(column(pool, &shares::group_report::allocation) ==
             "<none>=0 chemistry=24 ops=4 physics=0 physics.hep=60 physics.lep=12 ");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
