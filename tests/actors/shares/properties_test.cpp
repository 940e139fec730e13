#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <random>

#include "tests/actors/shares/model_pool.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(properties)

const unsigned seeds = seeds_out_of(300);
constexpr double licences = 4;

/// A random tree with random machines and jobs. `empty_groups` and `shuffled` change nothing else of it.
class random_pool {
public:
  explicit random_pool(unsigned seed, int empty_groups = 0, bool shuffled = false)
      : dice_(seed), shuffler_(seed) {
    std::string knobs = fmt::format(
        "X_LIMIT = {}\nNEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = {}\nGROUP_QUOTA_ROUND_ROBIN_RATE = {}\n",
        licences, roll(2) == 0, roll(3) == 0 ? 1 + roll(3) : 1000);
    for (int count = 1 + roll(8); count > 0; --count) knobs += grow();
    std::vector<std::string> names;
    names.reserve(prefixes_.size());
    for (const std::string& prefix : prefixes_) names.push_back(prefix.substr(0, prefix.size() - 1));
    for (int index = 0; index < empty_groups; ++index) {
      names.push_back(fmt::format("{}e{}", prefixes_[shuffler_() % prefixes_.size()], index));
    }
    if (shuffled) std::ranges::shuffle(names, shuffler_);
    pool.rules = shares::policy(
        config::settings::from_text(fmt::format("{}GROUP_NAMES = {}", knobs, fmt::join(names, " "))));
    for (int count = 1 + roll(4); count > 0; --count)
      pool.add_machine(1 + roll(16), roll(2) == 0 ? "Fast = true" : "");
  }

  /// Some users arrive and some claims end.
  void churn() {
    for (int count = roll(4); count > 0; --count) arrive();
    for (actors::claim_id claim = 1; claim <= pool.claims_made; ++claim) {
      if (roll(4) == 0) pool.end_claim(claim);
    }
    pool.state.now += roll(100);
  }

  void shuffle() {
    std::ranges::shuffle(pool.state.offers, shuffler_);
    std::ranges::shuffle(pool.state.submitters, shuffler_);
  }

  /// Runs a cycle, and tells what it decided without indices or ids of groups.
  std::string decisions(bool with_log = false) {
    std::string text;
    for (const auto& each : pool.cycle(with_log).matches) {
      text += fmt::format("{} {} {}\n", pool.state.submitters[each.submitter].name, each.request,
                          pool.state.offers[each.offer].machine.node);
    }
    for (const auto& each : pool.last.recalls) text += fmt::format("recall {}\n", each.claim);
    for (const auto& each : pool.last.groups) {
      text += fmt::format("{} {}\n", pool.rules.groups[each.group].name, each.allocation);
    }
    return text;
  }

  model_pool pool;

private:
  int roll(int sides) { return static_cast<int>(dice_() % static_cast<unsigned>(sides)); }
  const std::string& any_prefix() { return prefixes_[dice_() % prefixes_.size()]; }

  std::string grow() {
    const std::string name = fmt::format("{}g{}", any_prefix(), prefixes_.size());
    prefixes_.push_back(name + ".");
    const int amount = roll(21);
    const std::string quota = roll(2) == 0 ? fmt::format("GROUP_QUOTA_{} = {}", name, amount * 0.5)
                                           : fmt::format("GROUP_QUOTA_DYNAMIC_{} = {}", name, amount / 20.0);
    return fmt::format("{}\nGROUP_ACCEPT_SURPLUS_{} = {}\n", quota, name, roll(2) == 0);
  }

  void arrive() {
    const char* kinds[] = {"",
                           "",
                           "RequestCpus = 2",
                           "RequestCpus = 5",
                           "RequestMemory = 3000",
                           "Requirements = TARGET.Fast",
                           "Requirements = false",
                           "ConcurrencyLimits = \"x\""};
    std::string name = any_prefix();
    name += fmt::format("u{}", roll(2));
    pool.user(name).priority = 500 * (1 + roll(3));
    if (pool.usage(name) == 0 && roll(8) == 0) pool.user(name).ceiling = roll(6);
    const int count = 1 + roll(30);
    pool.submit(name, count, kinds[roll(8)]);
  }

  std::mt19937 dice_;
  std::mt19937 shuffler_;
  std::vector<std::string> prefixes_{""};
};

/// A naive account of the caps, from the claims themselves: whether they hold with this much more.
bool caps_hold(model_pool& pool, const std::string& name, double more_weight, double more_licences) {
  const shares::group_tree& tree = pool.rules.groups;
  for (const auto& row : shares::tabulate_quotas(pool.rules, pool.state).groups) {
    double used = tree.within(tree.place(name), row.group) ? more_weight : 0;
    for (const auto& each : pool.state.submitters) {
      if (tree.within(tree.place(each.name), row.group)) used += pool.usage(each.where.name);
    }
    if (!tree[row.group].accepts_surplus && used > std::ceil(row.subtree_quota - 1e-6)) return false;
  }
  for (const auto& each : pool.state.submitters) {
    more_licences += static_cast<double>(std::ranges::count(each.claims, "x", &shares::held_claim::limits));
  }
  return more_licences <= licences;
}

bool any_allowed_job_fits(model_pool& pool) {
  for (const auto& each : pool.state.submitters) {
    if (each.ceiling && pool.usage(each.where.name) >= *each.ceiling) continue;
    for (const auto& request : each.requests) {
      for (const auto& machine : pool.state.offers) {
        const auto size = actors::share_for(*request.ad, machine.ad, 0);
        if (size && classad::matches(*request.ad, machine.ad) &&
            caps_hold(pool, each.name, static_cast<double>(size->cpus),
                      request.ad->contains("ConcurrencyLimits") ? 1 : 0)) {
          return true;
        }
      }
    }
  }
  return false;
}

BOOST_AUTO_TEST_CASE(no_cap_is_passed_and_no_core_idles_unless_it_is_held) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    random_pool random(seed);
    model_pool& pool = random.pool;
    for (int step = 0; step < 6; ++step) {
      random.churn();
      pool.cycle();
      BOOST_TEST_REQUIRE(caps_hold(pool, "", 0, 0), "seed " << seed);
      BOOST_TEST_REQUIRE((!pool.last.carried.holds.empty() || !any_allowed_job_fits(pool)), "seed " << seed);
      for (const auto& machine : pool.state.offers) {
        const actors::resources left = actors::resources_of(machine.ad);
        BOOST_TEST_REQUIRE(std::min(left.cpus, left.memory_mib) >= 0, "seed " << seed);
      }
      for (const auto& each : pool.state.submitters) {
        if (!each.ceiling || each.claims.empty()) continue;
        const auto& newest = *std::ranges::max_element(each.claims, {}, &shares::held_claim::id);
        BOOST_TEST_REQUIRE(pool.usage(each.where.name) - newest.weight < *each.ceiling, "seed " << seed);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(neither_the_order_of_input_nor_empty_groups_nor_the_log_change_anything) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    random_pool plain(seed);
    random_pool shuffled(seed, 0, true);
    random_pool padded(seed, 20);
    random_pool logged(seed, 3);
    for (int step = 0; step < 4; ++step) {
      for (random_pool* each : {&plain, &shuffled, &padded, &logged}) each->churn();
      shuffled.shuffle();
      const std::string expected = plain.decisions();
      BOOST_TEST_INFO_SCOPE("seed " << seed);
      BOOST_TEST_REQUIRE(shuffled.decisions() == expected);
      BOOST_TEST_REQUIRE(padded.decisions() == expected);
      BOOST_TEST_REQUIRE(logged.decisions(true) == expected);
      BOOST_TEST_REQUIRE(padded.pool.last.work.groups_visited == plain.pool.last.work.groups_visited);
    }
  }
}

BOOST_AUTO_TEST_CASE(recalls_come_to_rest_while_demand_and_the_time_stay_the_same) {
  // Rare pools, in which holds, rounding up or a ceiling invite a circle of recalls.
  std::vector<unsigned> chosen{1685, 2714,  3126,  3338,  4885,  5734,  6260,  8813,
                               9693, 10426, 12303, 12572, 13693, 13758, 14887, 22563};
  for (unsigned seed = 0; seed < seeds; ++seed) chosen.push_back(seed);
  for (const unsigned seed : chosen) {
    random_pool random(seed);
    for (int step = 0; step < 4; ++step) {
      random.churn();
      random.pool.cycle();
    }
    for (auto& each : random.pool.state.submitters) {
      // Equals who cannot both run take turns for ever, as they should.
      each.priority += static_cast<double>(&each - random.pool.state.submitters.data());
      for (auto& request : each.requests) request.count = 1000;
    }
    BOOST_TEST(random.pool.settle(200) < 200, "seed " << seed);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
