// Outputs that hang, and users' files on the store's disk.
#include "tests/faults/conditions.hpp"
#include "tests/faults/mounts.hpp"
#include "tests/transfer/web_server.hpp"

using namespace troupe;
using namespace troupe::testing;
using boost::unit_test::precondition;

BOOST_AUTO_TEST_SUITE(files)

constexpr const char* one_impatient_slot = "NUM_CPUS = 1\nOUTPUT_STALL_TIMEOUT = 1";

BOOST_AUTO_TEST_CASE(an_output_that_stands_still_is_delivered_after_its_slot_has_gone) {
  pool site({.knobs = one_impatient_slot});
  // This is more than the pipe holds, and less than a chunk.
  site.output("mkfifo out");
  const descriptor holder = open_file(site / "out", O_RDWR);
  const std::string job = site.submit("should_transfer_files = YES\noutput = out", "head -c 200K /dev/zero");
  site.await("started", job);
  run_job(site, "executable = /bin/true");
  BOOST_TEST(site.attribute(job, "JobStatus") == "2");
  BOOST_TEST(site.output("head -c 200K out | wc -c") == fmt::format("{}\n", 200 << 10));
  BOOST_TEST(site.await_end(job).event == "terminated");
  BOOST_TEST(site.attribute(job, "NumJobStarts") == "1");
}

BOOST_AUTO_TEST_CASE(large_outputs_on_a_hung_mount_give_up_their_slot, *precondition(has_fuse)) {
  pool site({.knobs = one_impatient_slot});
  site.write("remote/out", "");
  const std::string job =
      site.submit("should_transfer_files = YES\noutput = remote/out\nhold = true", "head -c 3M /dev/zero");
  std::optional<hung_mount> hung(site / "remote");
  site.output("condor_release " + job);
  site.await("started", job);
  run_job(site, "executable = /bin/true\naccounting_group_user = other");
  BOOST_TEST(site.attribute(job, "NumShadowStarts") == "1");

  hung.reset();  // The access that waited fails.
  BOOST_TEST(site.await_end(job).event == "held");
  site.output("condor_release " + job);
  BOOST_TEST(site.await_end(job).event == "terminated");
  BOOST_TEST(site.output("ls -A remote; wc -c < remote/out") == fmt::format("out\n{}\n", 3 << 20));
}

BOOST_AUTO_TEST_CASE(uploads_and_checkpoints_leave_room_for_the_store, *precondition(has_own_mounts)) {
  const small_disk disk;
  pool site({.knobs = fmt::format("SPOOL = {}\n", (disk / "spool").native())});
  const std::string job = site.submit("checkpoint_exit_code = 85\ntransfer_checkpoint_files = state",
                                      "head -c 9M /dev/zero > state; exit 85");
  BOOST_TEST(holds(site.await_end(job).reason, "STORE_RESERVED_BYTES"));
  BOOST_TEST(site.attribute(job, "HoldReasonSubCode") == std::to_string(ENOSPC));

  site.output("head -c 9M /dev/zero > large");
  BOOST_TEST(refused(
      site.run("condor_submit -spool", "executable = /bin/true\ntransfer_input_files = large\nqueue\n"),
      "STORE_RESERVED_BYTES"));
  BOOST_TEST(std::filesystem::space(disk / ".").available > 3U << 19);
  run_job(site, "executable = /bin/true");
}

BOOST_AUTO_TEST_CASE(inputs_have_half_of_the_reserve, *precondition(has_own_mounts)) {
  const small_disk disk;
  pool site({.knobs = fmt::format("SPOOL = {}\nEXECUTE = {}\n", (disk / "spool").native(),
                                  (disk / "execute").native())});
  // This leaves 1.5 MiB, where a quarter of the disk, 2 MiB, is kept.
  const auto ballast = std::filesystem::space(disk / ".").available - (3U << 19);
  site.output(
      fmt::format("head -c {} /dev/zero > '{}'; head -c 100K /dev/zero > small; "
                  "head -c 1M /dev/zero > large",
                  ballast, (disk / "ballast").native()));
  const std::string pair = submit_cluster(
      site, "executable = /bin/true\nshould_transfer_files = YES\ntransfer_input_files = small\nqueue 2");
  for (const char* proc : {".0", ".1"}) BOOST_TEST(site.await_end(pair + proc).event == "terminated");
  BOOST_TEST(!holds(site.output(fmt::format("ls '{}'", (disk / "execute/input-cache").native())), "+"));

  const std::string job = site.submit(
      "executable = /bin/true\nshould_transfer_files = YES\ntransfer_input_files = large\nlog = log");
  await_in_folder(site.folder(), [&] { return bool(holds(site.read("log"), "STORE_RESERVED_BYTES")); });
  disk.make_room();
  BOOST_TEST(site.await_end(job).event == "terminated");
}

BOOST_AUTO_TEST_CASE(a_download_that_reaches_the_reserve_says_so, *precondition(has_own_mounts)) {
  const small_disk disk;
  const web_server web({{"/large", web_server::reply(200, std::string(9 << 20, 'x'))}});
  pool site({.knobs = fmt::format("SPOOL = {}\nEXECUTE = {}\n", (disk / "spool").native(),
                                  (disk / "execute").native())});
  const std::string job = site.submit(
      "executable = /bin/true\nshould_transfer_files = YES\ntransfer_input_files = " + web.url("/large"));
  BOOST_TEST(holds(site.await_end(job).reason, "STORE_RESERVED_BYTES"));
}

BOOST_AUTO_TEST_SUITE_END()
