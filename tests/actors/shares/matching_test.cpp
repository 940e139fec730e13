#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <map>

#include "actors/shares/limits.hpp"
#include "tests/actors/shares/model_pool.hpp"
#include "tests/actors/shares/naive_matcher.hpp"
#include "tests/runtime/classad/random_exprs.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(matching)

constexpr int licences = 3;

/// Most random expressions are not true, and a pool where nothing matches shows little.
std::string odd_condition(random_exprs& random) {
  const unsigned form = random.roll(4);
  if (form == 0) return "true";
  const std::string first = random.text(2);
  return form == 1 ? first : fmt::format("({}) =!= false && ({}) =!= 1", first, random.text(2));
}

model_pool odd_pool(random_exprs& random) {
  std::string knobs = fmt::format("CONCURRENCY_LIMIT_DEFAULT = {}\n", licences);
  for (const char* knob : {"NEGOTIATOR_PRE_JOB_RANK", "NEGOTIATOR_POST_JOB_RANK"}) {
    if (random.roll(3) > 0)
      knobs += fmt::format("{} = {}\n", knob, random.text(static_cast<int>(random.roll(3))));
  }
  model_pool pool(knobs);
  const classad::ad usual = random.varied({}, 8);
  std::vector<classad::ad> kinds(1 + random.roll(5));
  for (classad::ad& kind : kinds) {
    kind = random.varied(usual, random.roll(4));
    kind.set("Requirements", classad::parse_expr("Start"));
    kind.set("Start", classad::parse_expr(odd_condition(random)));
    if (random.roll(3) == 0) kind.set("Rank", random.expression(2));
    if (random.roll(3) == 0) kind.set("ConsumptionCpus", random.expression(1));
    if (random.roll(2) == 0)
      kind.set("ConsumptionMemory", classad::parse_expr("quantize(RequestMemory, {512})"));
  }
  for (unsigned count = 1 + random.roll(30); count > 0; --count) {
    pool.add_machine(1 + random.roll(2) * 3);
    pool.state.offers.back().ad.update(random.varied(kinds[random.roll(kinds.size())], random.roll(8) / 7));
  }

  classad::ad job = random.varied(job_ad(""), 4);
  for (std::uint64_t id = 1 + random.roll(15); id > 0; --id) {
    random.vary(job);
    if (random.roll(2) == 0) job.set("Requirements", classad::parse_expr(odd_condition(random)));
    if (random.roll(2) == 0) job.set("Rank", random.expression(2));
    job.set("RequestCpus", classad::parse_expr(random.one_of("1", "1", "2", "undefined", "0.5", "TARGET.A")));
    job.set("RequestMemory", classad::parse_expr(random.one_of("100", "700", "1500", "TARGET.Memory / 2")));
    job.set("ConcurrencyLimits", classad::parse_expr(random.one_of("\"\"", "\"\"", "\"\"", "\"x\"",
                                                                   "strcat(\"x\", TARGET.B =?= 1)")));
    pool.user("ann").requests.push_back({id, actors::share(job), 1 + random.roll(4)});
  }
  return pool;
}

BOOST_AUTO_TEST_CASE(a_cycle_chooses_as_plain_evaluation_of_every_pair_does) {
  std::size_t matches = 0;
  const unsigned seeds = seeds_out_of(300);
  for (unsigned seed = 0; seed < seeds; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    random_exprs random(seed);
    const model_pool pool = odd_pool(random);
    const shares::outcome decided = shares::run_cycle(pool.rules, pool.state);
    naive_matcher naive(pool.rules, pool.state);
    std::map<std::string, int> held;
    auto made = decided.matches.begin();
    for (const actors::job_request& request : pool.state.submitters[0].requests) {
      const auto has_licence = [&](const classad::ad& slot, const actors::resources&) {
        const std::string limit = shares::limits_on(*request.ad, slot, pool.state.now);
        return limit.empty() || held[limit] < licences;
      };
      for (std::int64_t left = request.count; left > 0; --left, ++made, ++matches) {
        const auto expected = naive.best(*request.ad, has_licence);
        if (!expected) break;
        BOOST_TEST_REQUIRE((made != decided.matches.end() && made->request == request.id));
        BOOST_TEST_REQUIRE((naive_matcher::choice{made->offer, made->share} == *expected));
        naive.take(*expected);
        ++held[made->limits];
      }
    }
    BOOST_TEST_REQUIRE((made == decided.matches.end()));
  }
  BOOST_TEST(matches > seeds * 20 / 3);
}

BOOST_AUTO_TEST_CASE(a_request_that_a_limit_stops_is_not_judged_against_every_machine) {
  model_pool pool("X_LIMIT = 0");
  for (int count = 0; count < 100; ++count) pool.add_machine(2, fmt::format("Memory = {}", 1000 + count));
  pool.submit("ann", 5, "ConcurrencyLimits = \"x\"");
  BOOST_TEST(pool.cycle().matches.empty());
  BOOST_TEST((pool.last.waiting.at(0).cause == shares::obstacle::concurrency_limit));
  BOOST_TEST(pool.last.work.judgements < 5U);
}

BOOST_AUTO_TEST_CASE(a_claim_is_recalled_on_the_one_machine_of_many_that_suits) {
  model_pool pool;
  for (int count = 0; count < 40; ++count) pool.add_machine(1, count == 33 ? "Fast = true" : "");
  pool.submit("ann", 100);
  pool.cycle();
  pool.submit("bob", 1, "Requirements = TARGET.Fast");
  BOOST_TEST(pool.settle() == 1);
  BOOST_TEST(pool.user("bob").claims.begin()->machine.node == "m33");
}

BOOST_AUTO_TEST_CASE(a_cycle_on_a_full_pool_at_rest_looks_at_next_to_nothing) {
  model_pool pool;
  for (int count = 0; count < 100; ++count) pool.add_machine(8);
  for (const char* name : {"ann", "bob"}) {
    pool.submit(name, 1000);
    pool.submit(name, 1000, "RequestMemory = 100");
  }
  BOOST_TEST(pool.cycle().matches.size() == 800U);
  std::ranges::sort(pool.state.offers, {}, &shares::offer::machine);
  pool.state.summary = {.pool_size = 800};
  BOOST_TEST(pool.cycle().recalls.empty());
  BOOST_TEST(pool.last.work.claims_visited <= 2U);
  BOOST_TEST(pool.last.work.machines_visited <= 3U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
