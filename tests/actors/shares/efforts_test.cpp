#include <boost/test/unit_test.hpp>

#include "runtime/classad/work.hpp"
#include "tests/actors/shares/model_pool.hpp"

namespace troupe::testing {

/// A pattern that takes all the steps of an evaluation.
constexpr std::string_view endless_search =
    R"(regexp("(a+)+b", strcat("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!b", TARGET.Name)))";

struct frugal_pool : model_pool {
  frugal_pool() : model_pool("NEGOTIATOR_MAX_STEPS_PER_SUBMITTER = 50000") {
    for (int count = 0; count < 20; ++count) add_machine(1);
  }
};

BOOST_FIXTURE_TEST_SUITE(efforts, frugal_pool)

BOOST_AUTO_TEST_CASE(no_expression_of_a_job_stalls_a_cycle) {
  for (const char* attribute :
       {"Requirements", "Rank", "RequestCpus", "RequestMemory", "ConcurrencyLimits"}) {
    frugal_pool pool;
    for (int kind = 0; kind < 10; ++kind)
      pool.submit("eve", 1, fmt::format("Kind = {}; {} = {}", kind, attribute, endless_search));
    pool.submit("eve", 2);
    pool.submit("ada", 3);
    const classad::work_meter work;
    BOOST_TEST_CONTEXT(attribute) {
      BOOST_TEST(pool.running_after_cycle() == "2 3");
      BOOST_TEST(work.steps() < 200'000);
      BOOST_TEST_REQUIRE(pool.last.log.size() == 1U);
      BOOST_TEST(pool.last.log[0].starts_with("The requests of eve@localdomain have taken 50000 steps"));
    }
  }
}

BOOST_AUTO_TEST_CASE(no_number_of_distinct_requests_stalls_a_cycle) {
  // Each takes less than a look may take for nothing.
  const std::string text(5000, 'x');
  const std::string costly = fmt::format("size(\"{}\") < 0", text);
  for (const std::string& attributes :
       {std::string("Requirements = false"), "Requirements = " + costly,
        "Requirements = false; RequestCpus = " + costly,
        fmt::format("Requirements = false; ConcurrencyLimits = \"{}\"", text.substr(0, 1500))}) {
    frugal_pool pool;
    const classad::ad job = job_ad(attributes);
    for (std::uint64_t id = 1; id <= 3000; ++id)
      pool.user("eve").requests.push_back({id, actors::share(job), 1});
    BOOST_TEST_INFO_SCOPE(attributes.substr(0, 40));
    for (const char* running : {"0 3", "0 6"}) {
      pool.submit("ada", 3);
      const classad::work_meter work;
      BOOST_TEST(pool.running_after_cycle() == running);
      BOOST_TEST(work.steps() < 600'000);
      BOOST_TEST(pool.last.carried.efforts.contains("eve@localdomain"));
    }
  }
}

BOOST_AUTO_TEST_CASE(requests_behind_many_unmatchable_ones_get_their_turn) {
  auto& requests = user("ada").requests;
  for (std::uint64_t id = 1; id <= 2000; ++id)
    requests.push_back({id, actors::share(job_ad("Requirements = false")), 1});
  const auto let_match = [&](std::size_t place) { requests.at(place).ad = actors::share(job_ad("")); };
  const auto cycle_until = [&](const std::string& wanted) {
    for (int count = 0; count < 20 && running_after_cycle() != wanted; ++count) ++state.now;
    return running();
  };
  for (const std::size_t place : {900U, 1400U, 1999U}) let_match(place);
  BOOST_TEST(running_after_cycle() == "0");
  let_match(0);
  BOOST_TEST(running_after_cycle() == "1");
  BOOST_TEST(cycle_until("4") == "4");
  let_match(700);
  BOOST_TEST(cycle_until("5") == "5");
}

BOOST_AUTO_TEST_CASE(distinct_requests_that_match_take_nothing_from_the_reserve) {
  add_machine(1000);
  for (int kind = 0; kind < 1000; ++kind) submit("ada", 1, fmt::format("Kind = {}", kind));
  BOOST_TEST(running_after_cycle() == "1000");
  BOOST_TEST(last.carried.efforts.empty());
}

BOOST_AUTO_TEST_CASE(a_long_list_of_limits_is_paid_for) {
  submit("eve", 1, fmt::format("ConcurrencyLimits = \"{}\"", std::string(60'000, 'x')));
  BOOST_TEST(running_after_cycle() == "0");
  BOOST_TEST(last.log.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_reserve_is_one_submitter_s_and_lasts_a_minute) {
  const std::string costly = fmt::format("Requirements = size(\"{}\") > 0", std::string(20'000, 'x'));
  submit("eve", 1, fmt::format("Requirements = {}", endless_search));
  cycle();
  user("eve").requests.clear();
  submit("eve", 1, costly);
  submit("ada", 1, costly);
  state.now += 59;
  BOOST_TEST(running_after_cycle() == "0 1");
  BOOST_TEST(last.log.empty());
  state.now += 1;
  BOOST_TEST(running_after_cycle() == "1 1");
}

BOOST_AUTO_TEST_CASE(ordinary_requests_take_nothing_from_the_reserve) {
  for (int kind = 0; kind < 100; ++kind) {
    submit("ada", 1,
           fmt::format("Requirements = TARGET.Memory >= {} && regexp(\"^m\", TARGET.Name); Rank = Memory",
                       kind));
  }
  BOOST_TEST(running_after_cycle() == "20");
  BOOST_TEST(last.carried.efforts.empty());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
