#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <boost/test/unit_test.hpp>
#include <csignal>

#include "runtime/system/text.hpp"
#include "tests/system/checks.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(watching)

/// Its submit file's first job ends at once, and the second when `gate` gets a line.
struct gated_pool {
  gated_pool() {
    here.write("job.sh", "#!/bin/sh\n[ $1 = 0 ] || read -r line < gate\n");
    here.write("gated.sub", "executable = job.sh\narguments = $(Process)\nqueue 2\n");
  }

  pool here;
  fifo gate{here / "gate"};
};

BOOST_FIXTURE_TEST_CASE(an_interrupt_leaves_the_jobs_to_be_watched_again, gated_pool) {
  child_process running = here.start("troupe run gated.sub");
  here.await("terminated", "1.0");
  here.await("started", "1.1");
  running.process().signal(SIGINT);
  const outcome left = running.finish();
  BOOST_TEST(left.status == 130);
  BOOST_TEST(holds(left.out, "  watch    troupe watch 1\n  remove   troupe rm 1\n"));

  child_process watcher = here.start("troupe watch -interval 0.01 2>&1");
  watcher.await_output("1/2 done, 1 running\n");
  gate.write_line("go");
  const outcome watched = watcher.finish();
  BOOST_TEST(watched.status == 0);
  BOOST_TEST(holds(watched.out, "All 2 jobs succeeded"));
  BOOST_TEST(holds(here.output("troupe watch"), "No jobs to watch"));
  BOOST_TEST(holds(here.run("troupe watch 7").err, "there is no job 7"));
}

BOOST_FIXTURE_TEST_CASE(a_removal_is_no_success, gated_pool) {
  child_process running = here.start("troupe run gated.sub");
  here.await("started", "1.1");
  here.output("troupe rm 1.1 -reason 'wrong input'");
  const outcome ran = running.finish();
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.out, "Removed 1.1: wrong input"));
}

BOOST_FIXTURE_TEST_CASE(a_run_outlives_its_node, gated_pool) {
  child_process running = here.start("troupe run gated.sub 2>&1");
  running.await_output("1 running");
  here.kill_family();
  running.await_output("The node has gone away");
  here.start_node();
  gate.write_line("go");
  BOOST_TEST(running.finish().status == 0);
}

BOOST_AUTO_TEST_CASE(lost_events_are_made_up_for_from_the_queue) {
  pool here({.knobs = "EVENT_FEED_MAX_BYTES = 1000"});
  here.write("many.sub", "executable = /bin/true\nhold = $(Process) == 7\nqueue 2000\n");
  const outcome ran = here.run("troupe run many.sub");
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.out, "1999 of 2000 jobs succeeded"));
}

BOOST_FIXTURE_TEST_CASE(a_terminal_gets_a_bar_that_fits, gated_pool) {
  const descriptor terminal = open_file("/dev/ptmx", O_RDWR | O_NOCTTY);
  BOOST_TEST_REQUIRE(::unlockpt(terminal.get()) == 0);
  const std::string device = ::ptsname(terminal.get());
  const winsize size{.ws_row = 24, .ws_col = 44};
  BOOST_TEST_REQUIRE(::ioctl(terminal.get(), TIOCSWINSZ, &size) == 0);
  BOOST_TEST_REQUIRE(::chown(device.c_str(), here.user().uid, here.user().gid) == 0);

  child_process running = here.start("env NO_COLOR=1 troupe run gated.sub 2>" + device);
  running.await_output("Submitted");
  std::string shown;
  const auto read_more = [&] {
    std::array<char, 4096> bytes{};
    const ssize_t count = ::read(terminal.get(), bytes.data(), bytes.size());
    shown.append(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return count > 0;
  };
  while (!holds(shown, "\r#####====== 1/2 done, 1 running")) BOOST_TEST_REQUIRE(read_more(), shown);
  gate.write_line("go");
  while (read_more()) continue;
  BOOST_TEST(running.finish().status == 0);
  BOOST_TEST(holds(shown, "\r########### 2/2 done"));
  BOOST_TEST(shown.ends_with("\x1b[K\r\n"));
  for (const std::string& line : split_list(shown, "\r\n")) BOOST_TEST(line.find('\x1b') < size.ws_col, line);
}

BOOST_FIXTURE_TEST_CASE(condor_watch_q_takes_its_flags, gated_pool) {
  here.submit("executable = /bin/true\nhold = true\nbatch_name = night shift\nqueue 2");
  here.submit("executable = /bin/true\nhold = true");
  const auto watch = [&](const std::string& flags) { return here.run("condor_watch_q " + flags); };
  BOOST_TEST(holds(watch("-batches other 'night shift'").out, "0 of 2 jobs"));
  BOOST_TEST(holds(watch("-larger-than 2").out, "0 of 1 job "));
  BOOST_TEST(holds(watch("-clusters 2 1 -no-color").out, "0 of 3 jobs"));
  BOOST_TEST(holds(watch("-allusers").out, "0 of 3 jobs"));
  BOOST_TEST(holds(watch("-users somebody").out, "No jobs"));
  BOOST_TEST(holds(watch("-groupby cluster").err, "-groupby has no effect"));
  BOOST_TEST(holds(watch("-files job.log").err, "-files is not supported"));
  BOOST_TEST(watch("-exit all,done -exit any,held,7").status == 7);

  child_process waiting = here.start("condor_watch_q -interval 1 -exit none,active,4 2>&1");
  waiting.await_output("3 held");
  here.output("troupe release 1 2");
  BOOST_TEST(waiting.finish().status == 4);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
