#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <random>
#include <set>

#include "tests/actors/shares/model_pool.hpp"
#include "tests/actors/shares/naive_matcher.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(devices)

/// Its devices are named by their places, and each digit of `sizes` is one's Size.
void add_gpu_machine(model_pool& pool, std::int64_t cpus, const std::string& sizes) {
  pool.add_machine(cpus, R"(MachineResources = "Cpus Memory Disk GPUs")");
  classad::ad& slot = pool.state.offers.back().ad;
  std::string ids;
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const std::string id = fmt::format("g{}", index);
    ids += id + ',';
    slot.set("GPUs_" + id, classad::value(classad::ad{{"Id", id}, {"Size", sizes[index] - '0'}}));
  }
  if (!ids.empty()) slot.set("AssignedGPUs", ids);
  actors::set_resources(slot, actors::capacity_of(slot));
}

BOOST_AUTO_TEST_CASE(a_cycle_gives_out_devices_as_matching_one_by_one_would) {
  const std::array kinds{"", "RequestGPUs = 1", "RequestGPUs = 2; Requirements = TARGET.GPUs >= RequestGPUs",
                         "RequestGPUs = 1; RequireGPUs = Size >= Least; Least = 2",
                         "RequestGPUs = 2; RequireGPUs = Size == 1; "
                         "Requirements = countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs"};
  std::size_t devices_given = 0;
  const unsigned seeds = seeds_out_of(100);
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 dice(seed);
    model_pool pool;
    for (int machine = 0; machine < 9; ++machine) {
      const std::array outfits{"", "1", "2", "11", "12", "21", "1122"};
      dice() % 6 == 0 ? pool.add_machine(4) : add_gpu_machine(pool, 4, outfits.at(dice() % outfits.size()));
    }
    for (std::size_t first = dice() % kinds.size(), added = 0; added < 3; ++added)
      pool.submit("ada", static_cast<std::int64_t>(1 + dice() % 8), kinds.at((first + added) % kinds.size()));

    naive_matcher naive(pool.rules, pool.state);
    std::vector<naive_matcher::choice> expected;
    for (const actors::job_request& request : pool.user("ada").requests) {
      for (std::int64_t job = 0; job < request.count; ++job) {
        if (const auto best = naive.best(*request.ad)) naive.take(expected.emplace_back(*best));
      }
    }
    std::vector<naive_matcher::choice> made;
    std::set<std::pair<std::size_t, std::string>> given;
    for (const shares::match& each : pool.cycle().matches) {
      made.push_back({each.offer, each.share});
      for (const actors::allotment& device : each.share.named)
        BOOST_TEST_REQUIRE((device.count == 1 && given.emplace(each.offer, device.id).second),
                           "seed " << seed);
    }
    BOOST_TEST_REQUIRE((made == expected), "seed " << seed);
    devices_given += given.size();
  }
  BOOST_TEST(devices_given / 3 >= seeds);
}

BOOST_AUTO_TEST_CASE(only_the_claim_with_a_suitable_device_is_recalled) {
  model_pool pool;
  add_gpu_machine(pool, 8, "121");
  pool.submit("ada", 100, "RequestGPUs = 1");
  BOOST_TEST(pool.running_after_cycle() == "3");
  pool.submit("bob", 1, "RequestGPUs = 1; RequireGPUs = Size == 2");
  BOOST_TEST_REQUIRE(pool.cycle().recalls.size() == 1U);
  BOOST_TEST(pool.settle() == 1);
  BOOST_TEST(pool.running() == "2 1");
  BOOST_TEST(pool.user("bob").claims.begin()->size.named.at(0).id == "g1");
}

BOOST_AUTO_TEST_CASE(devices_are_held_for_a_job_that_needs_several) {
  model_pool pool;
  add_gpu_machine(pool, 8, "1111");
  pool.submit("ada", 100, "RequestGPUs = 1");
  pool.cycle();
  pool.submit("bob", 1, "RequestGPUs = 3");
  BOOST_TEST(pool.settle() == 3);
  BOOST_TEST(pool.running() == "1 1");
}

BOOST_AUTO_TEST_CASE(a_slot_weight_can_charge_for_devices) {
  model_pool pool("SLOT_WEIGHT = Cpus + 10 * (GPUs ?: 0)");
  add_gpu_machine(pool, 8, "11");
  pool.submit("ada", 1, "RequestGPUs = 2");
  pool.submit("bob", 1);
  BOOST_TEST(pool.rules.weigh_request(*pool.user("ada").requests.at(0).ad, 0) == 21);
  BOOST_TEST(pool.running_after_cycle() == "21 1");
  BOOST_TEST(pool.last.pool_size == 28);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
