#include <boost/test/unit_test.hpp>

#include "actors/shares/clauses.hpp"
#include "cli/progress/fit_report.hpp"
#include "cli/progress/outlook.hpp"

namespace troupe::cli::progress {

BOOST_AUTO_TEST_SUITE(fitting)

constexpr std::int64_t now = 1'000'000;

classad::ad ad_of(const std::string& attributes) {
  return *evaluate(classad::parse_expr("[" + attributes + "]")).as_ad();
}

/// All of it is in use.
classad::ad machine(const std::string& more = "") {
  classad::ad slot = ad_of(R"(Machine = "m"; Cpus = 0; Memory = 0; Disk = 0; TotalSlotCpus = 4;
    TotalSlotMemory = 8192; TotalSlotDisk = 1e6; Arch = "X86_64"; Start = true; Requirements = Start)");
  slot.update(ad_of(more));
  return slot;
}

fit_report report_on(const std::string& job, const std::vector<classad::ad>& machines = {machine()}) {
  fit_check pool(machines, machines.size() == 1, now);
  return examine_submission({.cluster_ad = ad_of("Requirements = true; " + job), .jobs = {{}}}, {}, pool);
}

BOOST_AUTO_TEST_CASE(a_busy_machine_counts_as_empty) {
  BOOST_TEST(report_on("RequestCpus = 4; RequestMemory = 8192").jobs().empty());
}

BOOST_AUTO_TEST_CASE(each_obstacle_is_named_once) {
  const fit_report report = report_on(R"(RequestMemory = 65536; RequestGPUs = 2; RequestDisk = Typo;
    Requirements = (Arch == "ppc" || HasEmulator) && TARGET.Memory >= RequestMemory && Disk >= RequestDisk &&
                   countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs)");
  BOOST_TEST(
      report.problems() ==
      "  request_memory is 64 GB, but this machine has 8 GB\n"
      "  request_disk is Typo, which is no number\n"
      "  request_gpus is 2, but this machine has none\n"
      "  the requirement Arch == \"ppc\" || HasEmulator is not met (this machine has Arch = \"X86_64\", "
      "no HasEmulator)\n");
  BOOST_TEST(report.lasting() == 1U);
}

BOOST_AUTO_TEST_CASE(start_has_no_remedy_and_spares_local_jobs) {
  const classad::ad choosy = machine(R"(Start = Cpus > 0 && TARGET.Owner == "ann")");
  const fit_report report = report_on(R"(Owner = "bob")", {choosy});
  BOOST_TEST(report.problems() ==
             "  the START of this machine requires TARGET.Owner == \"ann\" (the job has Owner = \"bob\")\n");
  BOOST_TEST(!report.has_remedies());
  BOOST_TEST(report_on("JobUniverse = 12", {choosy}).jobs().empty());
}

BOOST_AUTO_TEST_CASE(a_clause_that_names_others_is_taken_apart) {
  BOOST_TEST(report_on("Requirements = Wishes; Wishes = Cpus > 1 && HasX").remedies() ==
             "  set aside the requirement HasX\n");
  BOOST_TEST(
      report_on("", {machine("Start = Rules && true; Rules = Cpus > 1 && TARGET.IsPaid")}).problems() ==
      "  the START of this machine requires TARGET.IsPaid (the job has no IsPaid)\n");
  BOOST_TEST(report_on("", {machine("Start = false")}).problems() ==
             "  the START of this machine requires false\n");
}

BOOST_AUTO_TEST_CASE(names_that_repeat_each_other_do_not_multiply_the_clauses) {
  const classad::ad job = ad_of("Requirements = A && A && A; A = B && B && B; B = X && Y && Z");
  BOOST_TEST(actors::shares::requirements_of(job).size() == 7U);
}

BOOST_AUTO_TEST_CASE(a_clause_reads_through_its_owners_attributes) {
  const auto read =
      actors::shares::read_by(classad::parse_expr("Zone == 1 || Wish"), ad_of("Wish = TARGET.HasX"));
  BOOST_TEST((read.target == std::vector<classad::name>{"HasX", "Zone"}));
}

BOOST_AUTO_TEST_CASE(what_time_will_mend_is_waited_for) {
  const fit_report report = report_on("Requirements = time() > 2000000");
  BOOST_TEST(report.jobs().size() == 1U);
  BOOST_TEST(report.lasting() == 0U);
  BOOST_TEST(!report.has_remedies());
  BOOST_TEST(report_on("Requirements = time() < 5").lasting() == 1U);
}

BOOST_AUTO_TEST_CASE(the_nearest_machine_explains) {
  const std::vector pool{machine(), machine(R"(Machine = "large"; TotalSlotMemory = 16384)"),
                         machine("TotalSlotMemory = 99999; Start = false"),
                         machine("TotalSlotMemory = 99999; DynamicSlot = true")};
  BOOST_TEST(report_on("RequestMemory = 32768", pool).problems() ==
             "  request_memory is 32 GB, but large has 16 GB\n");
  BOOST_TEST(
      !report_on(R"(FileSystemDomain = "a"; Requirements = TARGET.FileSystemDomain == MY.FileSystemDomain)",
                 pool)
           .has_remedies());
}

BOOST_AUTO_TEST_CASE(fitting_changes_only_the_jobs_that_need_it) {
  submit::submission cluster{
      .cluster_ad = ad_of("RequestCpus = 8; RequestGPUs = 2; Requirements = GPUs >= RequestGPUs && HasX"),
      .jobs = {{}, {}, ad_of("RequestCpus = 16"), ad_of("RequestCpus = 2"), ad_of("Requirements = true")}};
  fit_check pool({machine("GPUs = 1")}, true, now);
  BOOST_TEST(fit_submission(cluster, {}, pool).remedies() ==
             "  lowered request_cpus from 16 to 4 (the largest of 4 jobs)\n"
             "  lowered request_gpus from 2 to 1 (4 jobs)\n"
             "  set aside the requirement HasX (4 jobs)\n");
  BOOST_TEST(
      (cluster.cluster_ad == ad_of("RequestCpus = 4; RequestGPUs = 1; Requirements = GPUs >= RequestGPUs")));
  BOOST_TEST((cluster.jobs[1].empty() && cluster.jobs[2].empty()));
  BOOST_TEST((cluster.jobs[3] == ad_of("RequestCpus = 2")));
  BOOST_TEST((cluster.jobs[4] == ad_of("RequestGPUs = 2; Requirements = true")));
  BOOST_TEST(examine_submission(cluster, {}, pool).jobs().empty());
}

BOOST_AUTO_TEST_CASE(a_release_is_expected_only_if_time_can_bring_it) {
  const std::string policy = "PeriodicRelease = NumHolds < 3 && time() - 1000000 > 86400; ";
  BOOST_TEST(will_be_released(ad_of(policy + "NumHolds = 2; HoldReasonCode = 3"), now));
  BOOST_TEST(!will_be_released(ad_of(policy + "NumHolds = 3; HoldReasonCode = 3"), now));
  BOOST_TEST(!will_be_released(ad_of(policy + "NumHolds = 2; HoldReasonCode = 1"), now));
  BOOST_TEST(!will_be_released(ad_of("HoldReasonCode = 3"), now));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::cli::progress
