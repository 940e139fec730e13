#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <ctime>

#include "cli/output/batches.hpp"
#include "cli/output/job_views.hpp"
#include "cli/output/machine_views.hpp"
#include "runtime/classad/forms.hpp"

using namespace troupe;

struct in_utc {
  in_utc() {
    ::setenv("TZ", "UTC0", 1);
    ::tzset();
  }
};

BOOST_FIXTURE_TEST_SUITE(tables, in_utc)

/// Each ad is laid over the same defaults, and then cut down to what the listing asks for, as the node would.
std::string listed(const std::unique_ptr<cli::listing>& listing, std::string_view ads) {
  const auto wanted = listing->attributes();
  const std::vector<classad::name> names(wanted.begin(), wanted.end());
  std::string out = "\n";
  for (const auto& own : classad::parse_ads(ads)) {
    auto whole =
        classad::parse_ad(R"([Owner = "ann"; QDate = 90000; JobStatus = 1; ProcId = 0; Cmd = "/bin/fit"])");
    whole.update(own);
    listing->add(whole.projected(names), out);
  }
  listing->finish(out);
  return out;
}

std::string viewed(cli::view columns, std::string_view ads, std::size_t line_width = 0) {
  return listed(cli::table_listing(std::move(columns), line_width), ads);
}

BOOST_AUTO_TEST_CASE(the_queue_widens_for_long_ids) {
  BOOST_TEST(viewed(cli::queue_view(cli::run_time::current_run, 1065), R"(
      [ClusterId = 3; JobStatus = 2; JobCurrentStartDate = 1000; MemoryUsage = 12; Args = "-n 5"]
      [ClusterId = 2000000000; ProcId = 123456; JobPrio = -20; ImageSize = 512; JobDescription = "mine"])") ==
             R"(
 ID               OWNER            SUBMITTED     RUN_TIME ST PRI SIZE CMD
   3.0            ann             1/2  01:00   0+00:01:05 R  0   12.0 fit -n 5
2000000000.123456 ann             1/2  01:00   0+00:00:00 I  -20  0.5 (mine)
)");
}

BOOST_AUTO_TEST_CASE(a_users_text_stays_in_its_row) {
  BOOST_TEST(viewed(cli::held_view(),
                    "[ClusterId = 1; EnteredCurrentStatus = 60; HoldReasonCode = 1; "
                    "HoldReason = \"a\\n9.9 b\\033[2J\\rc\xc2\x9b|\u2028é\"]") == R"(
 ID      OWNER          HELD_SINCE  CODE/SUB HOLD_REASON
   1.0   ann             1/1  00:01    1/0   a 9.9 b [2J c | é
)");
}

BOOST_AUTO_TEST_CASE(only_the_last_column_is_cut_and_between_characters) {
  cli::table narrow({{"ID"}, {"CMD"}}, 10);
  narrow.add({"12345", "ééééééé"});
  std::string out;
  narrow.flush(out);
  BOOST_TEST(out == "ID    CMD\n12345 éééé\n");
}

BOOST_AUTO_TEST_CASE(history_shows_how_each_job_ended) {
  BOOST_TEST(viewed(cli::history_view(), R"(
      [ClusterId = 2; JobStatus = 3]
      [ClusterId = 1; JobStatus = 4; CompletionDate = 93600; RemoteWallClockTime = 3600.0])") == R"(
 ID          OWNER            SUBMITTED   RUN_TIME   ST   COMPLETED CMD
2.0          ann             1/2  01:00   0+00:00:00 X      ???     fit
1.0          ann             1/2  01:00   0+01:00:00 C   1/2  02:00 fit
)");
}

constexpr std::string_view batched_jobs = R"(
    [ClusterId = 1; ProcId = 3; TotalSubmitProcs = 5; JobStatus = 2] [ClusterId = 1; ProcId = 4]
    [ClusterId = 2; TotalSubmitProcs = 1; JobBatchName = "sweep"]
    [ClusterId = 3; TotalSubmitProcs = 1; JobBatchName = "sweep"; Owner = "bo"]
    [ClusterId = 4; ProcId = 1; TotalSubmitProcs = 2; JobBatchName = "sweep"; JobStatus = 5])";

BOOST_AUTO_TEST_CASE(a_batch_is_a_cluster_or_an_owners_name) {
  BOOST_TEST(listed(cli::batch_listing(true), batched_jobs) == R"(
OWNER BATCH_NAME    SUBMITTED   DONE   RUN    IDLE   HOLD  TOTAL JOB_IDS
ann   ID: 1        1/2  01:00      3      1      1      _      5 1.3-4
ann   sweep        1/2  01:00      1      _      1      1      3 2.0 ... 4.1
bo    sweep        1/2  01:00      _      _      1      _      1 3.0
)");
}

BOOST_AUTO_TEST_CASE(jobs_that_a_query_left_out_are_not_done) {
  BOOST_TEST(listed(cli::batch_listing(false), "[ClusterId = 1; TotalSubmitProcs = 5]") == R"(
OWNER BATCH_NAME    SUBMITTED   DONE   RUN    IDLE  TOTAL JOB_IDS
ann   ID: 1        1/2  01:00      _      _      1      5 1.0
)");
}

constexpr std::string_view two_slots = R"(
    [Name = "slot1@m"; OpSys = "LINUX"; Arch = "X86_64"; State = "Unclaimed"; Activity = "Idle"; Memory = 900;
     EnteredCurrentActivity = 40]
    [Name = "slot1_1@m"; OpSys = "LINUX"; Arch = "X86_64"; State = "Claimed"; Activity = "Busy"; LoadAvg = 1])";

BOOST_AUTO_TEST_CASE(slots_are_listed_and_summed) {
  BOOST_TEST(viewed(cli::slot_view(100), two_slots) == R"(
Name               OpSys      Arch   State     Activity LoadAv    Mem   ActvtyTime
slot1@m            LINUX      X86_64 Unclaimed Idle      0.000    900   0+00:01:00
slot1_1@m          LINUX      X86_64 Claimed   Busy      1.000     ??   0+00:00:00
)");
  BOOST_TEST("\n" + cli::slot_summary(classad::parse_ads(two_slots)) == R"(
              Total Owner Claimed Unclaimed Matched Preempting  Drain Backfill BkIdle

X86_64/LINUX      2     0       1         1       0          0      0        0      0

       Total      2     0       1         1       0          0      0        0      0
)");
}

BOOST_AUTO_TEST_CASE(names_sort_by_their_numbers) {
  std::vector<std::string> names{"slot1_10@a", "slot2@a", "slot1_2@B", "slot1_2@a", "slot1@a"};
  std::ranges::sort(names, cli::naturally_less);
  BOOST_TEST(names ==
             (std::vector<std::string>{"slot1@a", "slot1_2@a", "slot1_2@B", "slot1_10@a", "slot2@a"}));
}

BOOST_AUTO_TEST_SUITE_END()
