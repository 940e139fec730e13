#include <boost/test/unit_test.hpp>
#include <random>

#include "tests/actors/pool/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(history)

std::string id_of(const classad::ad& job) {
  return std::to_string(number(job, "ClusterId")) + '.' + std::to_string(number(job, "ProcId"));
}

std::size_t keys_of(const pool& site, std::string_view kinds) {
  return static_cast<std::size_t>(std::ranges::count_if(
      site.store.disk(), [&](const auto& entry) { return kinds.find(entry.first[0]) != std::string::npos; }));
}

BOOST_AUTO_TEST_CASE(the_indexes_find_what_a_scan_finds_in_pages_of_any_size) {
  std::mt19937 dice(5);
  pool site;
  // One name starts with the other, as their keys then do.
  const std::array<std::string, 3> owners{"ada", "adam", "bob"};
  for (int cluster = 0; cluster < 9; ++cluster) {
    site.user = {owners.at(cluster % 3)};
    site.submit("hold = true\nqueue 12");
  }
  site.user = {"root", true};
  for (int removal = 0; removal < 60; ++removal) {
    const std::string cluster = std::to_string(1 + dice() % 9);
    site.remove(removal % 12 == 11 ? cluster : cluster + '.' + std::to_string(dice() % 12));
  }
  const std::vector<classad::ad> all = site.history();
  BOOST_TEST(all.size() > 60U);

  for (int trial = 0; trial < 100; ++trial) {
    actors::find_jobs query{.limit = 1 + dice() % 15};
    if (dice() % 2 == 0) query.owners = {owners.at(dice() % 3)};
    for (auto count = dice() % 3 + (query.owners.empty() ? 1 : 0); count > 0; --count) {
      query.ids.push_back({static_cast<int>(1 + dice() % 10)});
      if (dice() % 2 == 0) query.ids.back().proc = dice() % 12;
    }
    std::vector<std::string> expected;
    for (const classad::ad& job : all) {
      const auto names_it = [&](const actors::id_pattern& id) {
        return id.cluster == number(job, "ClusterId") && (!id.proc || *id.proc == number(job, "ProcId"));
      };
      if (std::ranges::count(query.owners, text(job, "Owner")) > 0 ||
          std::ranges::any_of(query.ids, names_it))
        expected.push_back(id_of(job));
    }
    std::vector<std::string> found;
    for (const classad::ad& job : site.list(actors::job_source::history, query)) found.push_back(id_of(job));
    BOOST_TEST(found == expected, boost::test_tools::per_element());
  }
}

BOOST_AUTO_TEST_CASE(by_default_nothing_is_dropped) {
  pool site("START = false\nPERIODIC_EXPR_INTERVAL = 100000");
  site.submit("queue");
  site.remove("all");
  site.pass(24h * 3);
  BOOST_TEST(site.history().size() == 1U);
}

BOOST_AUTO_TEST_CASE(old_jobs_go_with_their_indexes_and_clusters) {
  pool site("START = false\nHISTORY_MAX_DAYS = 1");
  site.submit("queue 2500");
  site.remove("1");
  site.submit("queue 3");
  site.remove("2.0");
  site.pass(12h);
  site.remove("2.1");
  site.pass(13h);
  BOOST_TEST_REQUIRE(site.history().size() == 1U);
  BOOST_TEST(id_of(site.history()[0]) == "2.1");
  BOOST_TEST(site.list(actors::job_source::history, {.owners = {"ada"}}).size() == 1U);

  site.cut_power();
  site.pass(12h);
  BOOST_TEST(keys_of(site, "ghiu") == 0U);
  BOOST_TEST(keys_of(site, "c") == 1U);
  site.cut_power();
  BOOST_TEST(site.states() == "I");
}

BOOST_AUTO_TEST_CASE(the_size_limit_keeps_the_newest) {
  pool site("START = false\nHISTORY_MAX_BYTES = 20000");
  for (int round = 0; round < 5; ++round) {
    site.submit("queue 200");
    site.remove("all");
  }
  site.pass(1h);
  std::size_t bytes = 0;
  for (const auto& [key, record] : site.store.disk())
    bytes += key[0] == 'h' || key[0] == 'c' ? record.size() : 0;
  BOOST_TEST(bytes <= 20000U);
  BOOST_TEST(bytes > 12000U);
  BOOST_TEST(id_of(site.history().at(0)) == "5.199");
}

BOOST_AUTO_TEST_SUITE_END()
