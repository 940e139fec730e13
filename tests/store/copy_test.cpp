// Reading a store's files from outside: while it is written, and when it is damaged.
#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <thread>

#include "store/journal.hpp"
#include "store/live_copy.hpp"
#include "store/scavenging.hpp"
#include "tests/scratch_folder.hpp"
#include "tests/store/helpers.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(copies)

/// Each commit rewrites the same 40 records, and some 40 fill a log, so tables come and go all the time.
store::batch round_of_records(int round) {
  store::batch changes;
  for (int key = 0; key < 40; ++key) changes.put(std::to_string(key), fmt::format("{:<2500}", round));
  return changes;
}

BOOST_AUTO_TEST_CASE(a_live_copy_is_one_instant_with_all_that_was_acknowledged) {
  const scratch_folder original;
  const auto subject = store::open_database(original.path());
  BOOST_REQUIRE(commit_and_wait(*subject, round_of_records(0)).empty());
  constexpr int last_round = 300;
  std::atomic<int> acknowledged = 0;
  const std::jthread writer([&] {
    while (acknowledged < last_round) {
      commit_and_wait(*subject, round_of_records(acknowledged + 1));
      ++acknowledged;
    }
  });
  for (int least = 0; least < last_round;) {
    least = acknowledged;
    const scratch_folder copy;
    store::copy_live_store(store::spool_paths(original.path()), store::spool_paths(copy.path()));
    store::inspect(store::spool_paths(copy.path()), [&](const store::snapshot& state) {
      BOOST_TEST(std::stoi(state.get("0").value()) >= least);
      BOOST_TEST((state.get("0") == state.get("39")));
    });
  }
}

BOOST_AUTO_TEST_CASE(scavenging_a_sound_store_finds_just_its_records) {
  const scratch_folder spool;
  rows expected;
  for (std::size_t session = 0; session < 3; ++session) {
    const auto subject = store::open_database(spool.path());
    for (std::size_t step = 0; step < 60; ++step) {
      store::batch changes;
      changes.erase(std::to_string((step * 7 + session) % 50));
      changes.put(std::to_string(step % 50), std::string(step * step * 23, static_cast<char>(session)));
      BOOST_REQUIRE(commit_and_wait(*subject, changes).empty());
    }
    expected = all_rows(*subject);
  }
  rows found;
  const auto losses =
      store::scavenge(store::spool_paths(spool.path()), [&](std::string key, std::string value) {
        const bool is_new = found.emplace(std::move(key), std::move(value)).second;
        BOOST_TEST(is_new);
      });
  BOOST_TEST(losses.empty());
  BOOST_TEST((found == expected));
}

BOOST_AUTO_TEST_SUITE_END()
