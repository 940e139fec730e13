#include <boost/test/unit_test.hpp>

#include "cli/output/terminal.hpp"
#include "cli/progress/display.hpp"
#include "cli/progress/exit_condition.hpp"
#include "cli/progress/wording.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::cli::progress {

BOOST_AUTO_TEST_SUITE(progress_of_jobs)

using namespace std::chrono_literals;

BOOST_AUTO_TEST_CASE(events_move_jobs_until_they_end) {
  tally jobs;
  jobs.record({4, 0}, {{"JobStatus", 1}});
  jobs.record({4, 1}, {{"JobStatus", 5}, {"JobSuccessExitCode", 3}});
  const auto tell = [&](std::int64_t proc, const char* kind, std::optional<std::int64_t> code = {}) {
    return jobs.apply({.cluster = 4, .proc = proc, .kind = kind, .exit_code = code});
  };
  tell(1, "submitted");
  tell(0, "started");
  BOOST_TEST((jobs.totals() == counts{.running = 1, .held = 1}));
  tell(0, "requeued", 1);
  tell(1, "released");
  BOOST_TEST((jobs.totals() == counts{.idle = 2}));
  tell(0, "terminated");  // By a signal.
  tell(1, "terminated", 3);
  tell(1, "started");  // Older than an ad that was read.
  BOOST_TEST(!tell(2, "started"));
  BOOST_TEST((jobs.totals() == counts{.succeeded = 1, .failed = 1}));
}

BOOST_AUTO_TEST_CASE(a_job_without_a_record_is_written_off) {
  tally jobs;
  for (const int proc : {0, 1}) jobs.record({1, proc}, {{"JobStatus", 2}});
  jobs.write_off_active();
  jobs.record({1, 1}, {{"JobStatus", 3}, {"CompletionDate", 9}, {"ExitCode", 0}});
  BOOST_TEST((jobs.totals() == counts{.succeeded = 1, .removed = 1}));
}

BOOST_AUTO_TEST_CASE(the_pace_is_the_recent_one) {
  pace jobs;
  const clock::time_point start;
  jobs.observe(500, start);
  jobs.observe(500, start + 1s);
  BOOST_TEST(!jobs.jobs_per_second());
  for (int second = 2; second <= 100; ++second) jobs.observe(500 + 100 * second, start + 1s * second);
  BOOST_TEST(*jobs.jobs_per_second() == 100.0);
  for (int second = 1; second <= 40; ++second) jobs.observe(10500 + 5 * second, start + 100s + 1s * second);
  BOOST_TEST(*jobs.jobs_per_second() == 5.0);
}

BOOST_AUTO_TEST_CASE(the_bar_fits_any_width_and_shows_one_failure) {
  const counts jobs{.idle = 57'991, .running = 8, .succeeded = 42'000, .failed = 1};
  BOOST_TEST(status_line(jobs, 400) ==
             "42000/100000 done, 1 failed, 8 running, 57991 idle, 400/s, 2m25s left");
  BOOST_TEST(status_line({.idle = 3, .succeeded = 1}, 1.0 / 7200) == "1/4 done, 3 idle, 0.5/h, 6h00m left");
  BOOST_TEST(bar_line(jobs, 400, 60, {}) == "#####!=-------- 42000/100000 done, 1 failed, 2m25s left");
  for (std::size_t width = 1; width < 200; ++width) {
    BOOST_TEST(character_count(bar_line(jobs, 400, width, {.unicode = true})) < width);
  }
}

BOOST_AUTO_TEST_CASE(plain_lines_are_few) {
  const testing::scratch_folder folder;
  std::FILE* stream = std::fopen((folder / "lines").c_str(), "we");
  display shown(stream, {});
  for (int second = 0; second < 600; ++second) {
    shown.show({.idle = 600 - second, .succeeded = second}, clock::time_point() + 1s * second);
  }
  std::fclose(stream);
  const std::string text = folder.read("lines");
  BOOST_TEST(text.starts_with("2/600 done, 598 idle, 1.0/s, 9m58s left\n6/600 done"));
  BOOST_TEST(std::ranges::count(text, '\n') == 13);
}

BOOST_AUTO_TEST_CASE(ids_become_a_few_ranges) {
  BOOST_TEST(ids_text({{2, 0}, {1, 3}, {1, 1}, {1, 2}, {1, 2}, {2, 4}}) == "1.1-3, 2.0, 2.4");
  std::vector<job_id> even;
  for (int proc = 0; proc < 100; proc += 2) even.push_back({1, proc});
  BOOST_TEST(ids_text(even).ends_with("1.12, 1.14 and 42 more"));
}

BOOST_AUTO_TEST_CASE(exit_conditions_are_htcondors) {
  const counts jobs{.held = 1, .succeeded = 1, .failed = 1};
  BOOST_TEST(exit_condition("ANY,Held,9").holds(jobs));
  BOOST_TEST(exit_condition("any,held,9").status() == 9);
  BOOST_TEST(exit_condition("none,idle").holds(jobs));
  BOOST_TEST(!exit_condition("all,done").holds(jobs));
  BOOST_TEST(exit_condition("all,done").holds({.succeeded = 1, .failed = 1}));
  for (const char* bad : {"", "all", "some,done", "all,gone", "all,done,256", "all,done,1,2"}) {
    BOOST_CHECK_THROW(exit_condition{bad}, input_error);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::cli::progress
