#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <csignal>

#include "tests/scratch_folder.hpp"
#include "tests/store/helpers.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(durability)

std::string numbered(const char* prefix, std::size_t number) {
  return fmt::format("{}/{:08}", prefix, number);
}

/// While it lives, writing past `bytes` in any file fails.
class file_size_limit {
public:
  explicit file_size_limit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit lowered{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &lowered);
  }
  ~file_size_limit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

private:
  sighandler_t handler_;
  rlimit before_{};
};

BOOST_AUTO_TEST_CASE(a_failed_write_is_not_acknowledged_and_neither_is_any_later_one) {
  const scratch_folder spool;
  auto subject = store::open_database(spool.path());
  std::size_t acknowledged = 0;
  std::string error;
  for (const file_size_limit limit(300'000); error.empty() && acknowledged < 1000;) {
    error = put_and_wait(*subject, numbered("row", acknowledged), std::string(5000, 'x'));
    if (error.empty()) ++acknowledged;
  }
  BOOST_TEST(acknowledged > 0U);
  BOOST_TEST(error.find(".log: File too large") != std::string::npos, error);
  BOOST_TEST(put_and_wait(*subject, "later", "") == error);
  BOOST_TEST(commit_and_wait(*subject, {}) == error);
  BOOST_TEST(all_rows(*subject).size() == acknowledged);
  subject.reset();
  BOOST_TEST(all_rows(*store::open_database(spool.path())).size() == acknowledged);
}

BOOST_AUTO_TEST_CASE(commits_that_wait_together_are_one_write_and_are_answered_in_order) {
  const scratch_folder spool;
  std::promise<void> writer_held;
  std::promise<void> all_queued;
  std::vector<std::size_t> answered;
  auto subject = store::open_database(spool.path());
  subject->commit({}, [&](const std::string&) {
    writer_held.set_value();
    all_queued.get_future().wait();
  });
  writer_held.get_future().wait();
  for (std::size_t i = 0; i < 500; ++i) {
    store::batch changes;
    changes.put("last", std::to_string(i));
    subject->commit(changes, [&, i](const std::string&) { answered.push_back(i); });
  }
  all_queued.set_value();
  subject.reset();
  BOOST_TEST((answered.size() == 500 && std::is_sorted(answered.begin(), answered.end())));
  BOOST_TEST(std::stoi(spool.read("store.acknowledged")) == 2);
  BOOST_TEST(all_rows(*store::open_database(spool.path())).at("last") == "499");
}

BOOST_AUTO_TEST_CASE(a_large_commit_comes_back_whole) {
  const scratch_folder spool;
  store::batch changes;
  for (std::size_t i = 0; i < 100'000; ++i) changes.put(numbered("job", i), std::string(60, 'x'));
  const std::string error = commit_and_wait(*store::open_database(spool.path()), std::move(changes));
  BOOST_TEST(error.empty());
  BOOST_TEST(all_rows(*store::open_database(spool.path())).size() == 100'000U);
}

/// Commits pairs of rows, and writes a byte to standard output for each that is acknowledged, until it is
/// killed.
BOOST_AUTO_TEST_CASE(victim, *boost::unit_test::precondition([](auto) {
                       return std::getenv("VICTIM_SPOOL") != nullptr;
                     })) {
  const auto subject = store::open_database(std::getenv("VICTIM_SPOOL"));
  for (std::size_t i = all_rows(*subject).size() / 2; i < 100'000; ++i) {
    store::batch changes;
    changes.put(numbered("a", i), std::string(30'000, 'x'));
    changes.put(numbered("b", i), "");
    const std::string error = commit_and_wait(*subject, std::move(changes));
    BOOST_REQUIRE(error.empty());
    write_all(STDOUT_FILENO, "+", "the pipe");
  }
}

/// Returns how many commits the victim acknowledged. It is a new program, since LevelDB's thread does not
/// survive a fork.
std::size_t kill_after(const std::filesystem::path& spool, std::size_t commits) {
  std::array<int, 2> ends{};
  BOOST_REQUIRE(::pipe(ends.data()) == 0);
  const descriptor reports(ends[0]);
  const std::string variable = "VICTIM_SPOOL=" + spool.string();
  const std::array<const char*, 2> environment{variable.c_str(), nullptr};
  const pid_t child = ::fork();
  BOOST_REQUIRE(child >= 0);
  if (child == 0) {
    if (::dup2(ends[1], STDOUT_FILENO) >= 0) {
      ::execle("/proc/self/exe", "store_test", "--run_test=durability/victim", "--log_level=nothing", nullptr,
               environment.data());
    }
    ::_exit(1);
  }
  ::close(ends[1]);
  char byte = 0;
  for (std::size_t seen = 0; seen < commits; ++seen) BOOST_REQUIRE(::read(reports.get(), &byte, 1) == 1);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  return commits + read_all(reports.get(), "the pipe").size();
}

BOOST_AUTO_TEST_CASE(sigkill_loses_no_acknowledged_commit_and_splits_none) {
  const scratch_folder spool;
  std::size_t stored = 0;
  // Some of these end just as LevelDB moves on to a new log, which it does after 140 commits.
  for (const std::size_t commits : {0, 1, 7, 138, 139, 140, 141, 30}) {
    const std::size_t acknowledged = stored + kill_after(spool.path(), commits);
    const rows found = all_rows(*store::open_database(spool.path()));
    stored = found.size() / 2;
    BOOST_TEST((stored == acknowledged || stored == acknowledged + 1));
    for (std::size_t i = 0; i < stored; ++i)
      BOOST_REQUIRE(found.contains(numbered("a", i)) && found.contains(numbered("b", i)));
  }
}

BOOST_AUTO_TEST_SUITE_END()
