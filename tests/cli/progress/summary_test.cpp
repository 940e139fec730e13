#include "cli/progress/summary.hpp"

#include <sys/stat.h>

#include <boost/test/unit_test.hpp>

#include "cli/progress/job_files.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::cli::progress {

BOOST_FIXTURE_TEST_SUITE(summing_up, testing::scratch_folder)

using lines = std::vector<std::string>;

BOOST_AUTO_TEST_CASE(the_end_of_a_file_is_short_and_harmless) {
  const std::string text =
      std::string(100'000, 'x') + "\n1\n2\r\n\n \x1b]0;title\a3\r4\n" + std::string(300, 'y');
  BOOST_TEST(
      last_lines(write("err", text)) == (lines{"1", "2", "  ]0;title 3", "4", std::string(197, 'y') + "..."}),
      boost::test_tools::per_element());
  BOOST_TEST_REQUIRE(::mkfifo((path() / "fifo").c_str(), 0600) == 0);
  for (const char* name : {"fifo", "absent", "."}) BOOST_TEST(last_lines(path() / name).empty());
}

BOOST_AUTO_TEST_CASE(many_causes_stay_a_few_lines) {
  trouble_list troubles;
  for (int proc = 0; proc < 1000; ++proc) {
    const std::string name = std::to_string(proc);
    if (proc < 10) write(name, "row " + std::to_string(proc / 2));
    troubles.add({{"ClusterId", 1},
                  {"ProcId", proc},
                  {"JobStatus", proc < 500 ? 4 : 5},
                  {"ExitCode", 2},
                  {"HoldReason", "no file " + name},
                  {"NumJobStarts", 1},
                  {"Iwd", path().native()},
                  {"Err", name}});
  }
  const std::string text = troubles.text();
  BOOST_TEST(text.starts_with("\nFailed 1.0-499: exit code 2\n"));
  BOOST_TEST(text.find("/4 ends with:\n    row 2\n\nHeld 1.500: no file 500\n") != std::string::npos, text);
  BOOST_TEST(text.ends_with("\nHeld for other causes: 1.505-999\n"));
  BOOST_TEST(std::ranges::count(text, '\n') == 20);
}

BOOST_AUTO_TEST_CASE(paths_become_a_pattern_where_they_can) {
  BOOST_TEST(paths_text({"out/a.log"}) == "out/a.log");
  BOOST_TEST(paths_text({"out/job.990.out", "out/job.9910.out"}) == "out/job.*.out");
  BOOST_TEST(paths_text({"run_1/out", "run_2/out"}) == "run_*/out");
  BOOST_TEST(paths_text({"a.out", "a.out.out"}) == "a.*");
  BOOST_TEST(paths_text({"x", "y", "a/1.out", "a/2.out"}) == "x, y, a/*.out");
  BOOST_TEST(paths_text({"a/1", "b/2", "c/3", "d/4"}) == "a/1, b/2, c/3 and others");
}

BOOST_AUTO_TEST_CASE(missing_folders_are_made_or_none_is) {
  submit::submission cluster{.cluster_ad = {{"Iwd", path().native()},
                                            {"Out", "out/0/text"},
                                            {"Err", "$$(Machine)/err"},
                                            {"UserLog", "log"},
                                            {"TransferOutputRemaps", "a = my results/a"}},
                             .jobs = {{}, {{"Out", "out/1/text"}}}};
  const auto created = create_output_folders(cluster);
  BOOST_TEST(
      (created == std::vector{path() / "my results", path() / "out", path() / "out/0", path() / "out/1"}));
  remove_folders(created);
  write("taken", "");
  cluster.jobs.push_back({{"Out", "taken/text"}});
  BOOST_CHECK_THROW(create_output_folders(cluster), input_error);
  BOOST_TEST(!std::filesystem::exists(path() / "out"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::cli::progress
