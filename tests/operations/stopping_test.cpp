// Orders to stop that come at the worst moments of a restart.
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "net/server.hpp"
#include "tests/system/checks.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(stopping)

/// Returns once the node has agreed, which is just before it begins.
void order_restart(const pool& site) {
  const net::response answer =
      site.request({.method = "POST", .path = "/v1/orders", .body = R"({"order": "restart"})"});
  BOOST_TEST_REQUIRE(answer.status == 200, answer.body);
}

BOOST_AUTO_TEST_CASE(a_signal_that_is_taken_after_the_actors_have_ended_wins) {
  for (const int number : {SIGTERM, SIGQUIT}) {
    pool site;
    intercom line(site);
    site.submit("getenv = HOME", report_and_wait);
    const process_handle job = line.said_process();
    const process_handle node = site.node();
    order_restart(site);

    // The main thread is frozen while it waits for signals, where it holds no lock. The others go on.
    site.output(fmt::format("until grep -q '^State:.S' /proc/{}/status; do :; done", node.pid()));
    if (::ptrace(PTRACE_SEIZE, node.pid(), nullptr, nullptr) != 0)
      return fmt::print("skipped: a test that freezes one thread, which needs ptrace\n");
    BOOST_REQUIRE(::ptrace(PTRACE_INTERRUPT, node.pid(), nullptr, nullptr) == 0);
    BOOST_REQUIRE(::waitpid(node.pid(), nullptr, 0) == node.pid());
    const std::filesystem::path log = site.local_dir() / "log/MasterLog";
    await_in_folder(log.parent_path(), [&] { return bool(holds(read_file(log), " Stopped\n")); });
    // A thread takes its own signals before those of its process, such as the actors' last call.
    BOOST_REQUIRE(::tgkill(node.pid(), node.pid(), number) == 0);
    BOOST_REQUIRE(::ptrace(PTRACE_DETACH, node.pid(), nullptr, nullptr) == 0);

    node.await_end();
    BOOST_TEST(site.stop_node().status == 0);
    job.await_end();
  }
}

/// Its node has run the next program, which goes on reading its configuration when it is told a line.
struct pool_after_exec : pool {
  pool_after_exec() {
    write("pause", fmt::format(R"(#!/bin/sh
cd '{}'
if [ "$TROUPE_TESTAMENT" ] && [ ! -e paused ]; then touch paused; echo > said; read line < told; fi
)",
                               folder().native()));
    output("echo \"include command : $PWD/pause\" >> $CONDOR_CONFIG");
    order_restart(*this);
    line.said.read_line();
  }

  intercom line{*this};
  process_handle process = node();
};

BOOST_FIXTURE_TEST_CASE(a_signal_waits_for_the_next_program, pool_after_exec) {
  process.signal(SIGTERM);
  line.told.write_line("");
  process.await_end();
  BOOST_TEST(stop_node().status == 0);
}

BOOST_FIXTURE_TEST_CASE(the_command_waits_for_the_next_program, pool_after_exec) {
  child_process command = start("troupe stop 2>&1");
  command.await_output("Waiting for the node");
  line.told.write_line("");
  BOOST_TEST(holds(command.finish().out, "The node has stopped.\n"));
  BOOST_TEST(process.ended());
}

BOOST_AUTO_TEST_CASE(the_command_repeats_an_order_that_was_lost) {
  pool site;
  const std::string facts = site.request({.path = "/v1/node"}).body;
  const process_handle node = site.node();
  std::filesystem::remove(site.socket());
  int orders = 0;
  net::server stand_in({.socket = site.socket()});
  stand_in.start({.admit = [](const net::request&, const net::peer&) { return std::string("admin"); },
                  .handle =
                      [&](const net::call& asked) {
                        if (asked.message.path != "/v1/node/stop") return asked.reply->respond({200, facts});
                        asked.reply->respond({202, "{}"});
                        if (++orders == 2) node.signal(SIGTERM);
                      }});
  BOOST_TEST(site.output("troupe stop") == "The node has stopped.\n");
  BOOST_TEST(node.ended());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
