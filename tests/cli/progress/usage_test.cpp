#include "cli/progress/usage.hpp"

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "runtime/classad/forms.hpp"

namespace troupe::cli::progress {

BOOST_AUTO_TEST_SUITE(usage)

std::string review_of(std::initializer_list<const char*> jobs, std::int64_t succeeded = 0) {
  usage_review review;
  for (const char* each : jobs) {
    review.add(classad::parse_ad(fmt::format(
        "[JobStatus = 4; ExitCode = 0; CpusProvisioned = 1; LastRemoteWallClockTime = 60; {}]", each)));
  }
  return review.text(succeeded);
}

BOOST_AUTO_TEST_CASE(the_hungriest_job_sets_the_advice) {
  BOOST_TEST(review_of({"RequestCpus = 8; CpusUsage = 1.9; RequestMemory = 16384; MemoryUsage = 900",
                        "RequestCpus = 8; CpusUsage = 0.4; RequestMemory = 16384; MemoryUsage = 3072",
                        "RequestDisk = 52428800; DiskUsage = 1048576"},
                       9) ==
             "  peak     CPUs 1.9 of 8, memory 3 GB of 16 GB, disk 1 GB of 50 GB (in 3 of the jobs)\n"
             "  try      request_cpus = 2, so that more jobs can run at once\n"
             "  try      request_memory = 4GB, so that more jobs can run at once\n"
             "  try      request_disk = 2GB, so that more jobs can run at once\n");
  BOOST_TEST(review_of({"RequestCpus = 1; CpusUsage = 3.8; RequestMemory = Unknown; MemoryProvisioned = "
                        "1024; MemoryUsage = 1000"}) ==
             "  peak     CPUs 3.8 of 1, memory 1000 MB of 1 GB\n"
             "  try      request_cpus = 4, so that each job has enough\n"
             "  try      request_memory = 1280MB, so that each job has enough\n");
}

BOOST_AUTO_TEST_CASE(doubtful_figures_get_no_advice) {
  BOOST_TEST(review_of({"RequestMemory = 9000; MemoryUsage = 1; ExitCode = 1"}) == "");
  BOOST_TEST(review_of({"RequestCpus = 8; CpusUsage = 0.1; LastRemoteWallClockTime = 9"}) == "");
  BOOST_TEST(review_of({"RequestMemory = 8192; MemoryUsage = 1", "RequestMemory = 4096; MemoryUsage = 2"}) ==
             "  peak     memory 2 MB of up to 8 GB\n");
}

BOOST_AUTO_TEST_CASE(advice_that_is_taken_is_not_given_again) {
  for (int used = 1; used < 3'000'000; used += 1 + used / 7) {
    const std::string first = review_of({fmt::format("RequestMemory = 1e9; MemoryUsage = {}", used).c_str()});
    std::size_t digits = 0;
    const std::string advised = first.substr(first.find("= ") + 2);
    const int amount = std::stoi(advised, &digits);
    const int mib = advised.at(digits) == 'G' ? amount * 1024 : amount;
    BOOST_TEST(mib >= used * 1.25);
    const std::string second =
        review_of({fmt::format("RequestMemory = {}; MemoryUsage = {}", mib, used).c_str()});
    BOOST_TEST(second.find("try") == std::string::npos, second);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::cli::progress
