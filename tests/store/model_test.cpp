#include <rapidcheck.h>

#include <boost/test/unit_test.hpp>

#include "tests/kit/memory_store.hpp"
#include "tests/scratch_folder.hpp"
#include "tests/store/helpers.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(model)

using visits = std::vector<std::pair<std::string, std::string>>;

/// From a small alphabet, so that keys collide. It has bytes on both sides of the store's own '!'.
std::string some_key() {
  const std::string alphabet("\0 \"ab\xfe", 6);
  return *rc::gen::resize(
      3, rc::gen::container<std::string>(rc::gen::resize(100, rc::gen::elementOf(alphabet))));
}

int below(int bound) {
  return *rc::gen::resize(100, rc::gen::inRange(0, bound));
}

store::batch some_changes(rows& model) {
  store::batch changes;
  for (int count = below(5); count > 0; --count) {
    const std::string key = some_key();
    if (below(3) == 0) {
      model.erase(key);
      changes.erase(key);
    } else {
      changes.put(key, model[key] = *rc::gen::arbitrary<std::string>());
    }
  }
  return changes;
}

/// `settle` lets the store do what it has been asked.
void compare_reads(store::store& subject, const rows& model, const std::function<void()>& settle) {
  const std::string from = some_key();
  const std::string to = some_key();
  const std::size_t most = 1 + static_cast<std::size_t>(below(8));

  visits ascending;
  visits descending;
  std::optional<std::string> value;
  const auto collect = [most](visits& seen) {
    return [most, &seen](std::string_view key, std::string_view bytes) {
      seen.emplace_back(key, bytes);
      return seen.size() < most;
    };
  };
  const auto finished = std::make_shared<std::promise<void>>();
  subject.read([&, finished](const store::snapshot& state) {
    value = state.get(from);
    state.scan(from, to, collect(ascending));
    state.scan_back(from, to, collect(descending));
    finished->set_value();
  });
  settle();
  finished->get_future().wait();

  visits range;
  for (const auto& row : model) {
    if (row.first >= from && row.first < to) range.emplace_back(row);
  }
  const auto count = static_cast<std::ptrdiff_t>(std::min(most, range.size()));
  RC_ASSERT(ascending == visits(range.begin(), range.begin() + count));
  RC_ASSERT(descending == visits(range.rbegin(), range.rbegin() + count));
  RC_ASSERT(value.has_value() == model.contains(from));
  if (value) RC_ASSERT(*value == model.at(from));
}

BOOST_AUTO_TEST_CASE(the_database_is_an_ordered_map_across_reopenings) {
  BOOST_TEST(rc::check([] {
    const scratch_folder spool;
    auto subject = store::open_database(spool.path());
    rows model;
    for (int steps = below(16); steps > 0; --steps) {
      if (below(10) == 0) {
        subject->commit(some_changes(model), [](const std::string&) {});
        subject.reset();
        subject = store::open_database(spool.path());
      } else {
        RC_ASSERT(commit_and_wait(*subject, some_changes(model)).empty());
      }
      compare_reads(*subject, model, [] {});
    }
    RC_ASSERT(all_rows(*subject) == model);
  }));
}

BOOST_AUTO_TEST_CASE(the_memory_store_is_an_ordered_map_of_what_reached_the_disk) {
  BOOST_TEST(rc::check([] {
    memory_store subject;
    rows model;
    int answered = 0;
    int expected = 0;
    for (int steps = below(30); steps > 0; --steps) {
      rows changed = model;
      subject.commit(some_changes(changed),
                     [&](const std::string& error) { answered += error.empty() ? 1 : 100; });
      const int fate = below(4);
      if (fate == 0) subject.crash();
      if (fate == 1) subject.crash_after_writing();
      if (fate > 0) model = changed;
      if (fate > 1) ++expected;
      compare_reads(subject, model, [&] { RC_ASSERT(subject.sync()); });
      RC_ASSERT(answered == expected);
      RC_ASSERT(!subject.sync());
    }
  }));
}

BOOST_AUTO_TEST_CASE(the_memory_store_fails_writes_until_it_crashes) {
  memory_store subject;
  std::vector<std::string> errors;
  const auto put = [&](const char* key) {
    store::batch changes;
    changes.put(key, "");
    subject.commit(changes, [&](const std::string& error) { errors.push_back(error); });
    subject.sync();
  };
  subject.fail_writes("disk full");
  put("a");
  put("b");
  subject.crash();
  put("c");
  BOOST_TEST(errors == std::vector<std::string>({"disk full", "disk full", ""}));
  BOOST_TEST((subject.disk() == rows{{"c", ""}}));
}

BOOST_AUTO_TEST_SUITE_END()
