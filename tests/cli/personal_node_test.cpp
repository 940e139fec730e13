#include "cli/client/personal_node.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <future>

#include "tests/cli/refusal.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(starting_a_personal_node)

/// The node is a script, which counts as up once it has made the file $up.
struct scripted_node {
  testing::scratch_folder folder;

  cli::personal_node running(std::string_view script, std::chrono::milliseconds patience = 1min) const {
    return {folder.write("troupe", fmt::format("#!/bin/sh\nup={}\n{}\n", (folder / "up").string(), script)),
            folder / "state/troupe", folder / "state/troupe/log/console", patience};
  }
  bool start(const cli::personal_node& node) const {
    return start_personal_node(node, [&] { return std::filesystem::exists(folder / "up"); });
  }
  std::string console() const { return folder.read("state/troupe/log/console"); }
};

BOOST_FIXTURE_TEST_CASE(it_is_cut_off_from_its_caller, scripted_node) {
  const descriptor inheritable(::fcntl(STDERR_FILENO, F_DUPFD, 40));
  start(running(fmt::format(R"sh(echo "$1" "$PWD" "$(readlink /proc/$$/fd/0)"
      [ -e /proc/$$/fd/{} ] || echo closed
      [ "$(cut -d' ' -f6 /proc/$$/stat)" != $$ ] || echo own session >&2
      touch $up)sh",
                            inheritable.get())));
  BOOST_TEST(console() == "node / /dev/null\nclosed\nown session\n");
  BOOST_CHECK(std::filesystem::status(folder / "state/troupe").permissions() == std::filesystem::perms{0700});
}

BOOST_FIXTURE_TEST_CASE(it_is_tried_again_while_another_holds_the_lock, scripted_node) {
  start(running("[ -e $up.tried ] || { touch $up.tried; echo locked; exit 1; }; echo ready; touch $up"));
  BOOST_TEST(console() == "locked\nready\n");
}

BOOST_FIXTURE_TEST_CASE(racing_commands_start_one, scripted_node) {
  const auto node = running("echo ready; touch $up");
  std::vector<std::future<bool>> commands(4);
  for (auto& each : commands) each = std::async(std::launch::async, [&] { return start(node); });
  for (auto& each : commands) each.get();
  BOOST_TEST(console() == "ready\n");
}

BOOST_FIXTURE_TEST_CASE(a_failure_shows_the_last_words_of_this_start_only, scripted_node) {
  folder.write("state/troupe/log/console", "old news\n");
  const auto node = running("echo the store is damaged >&2; exit 1", 0ms);
  BOOST_TEST(testing::is_refused([&] { start(node); }, "console:\nthe store is damaged"));
}

BOOST_AUTO_TEST_SUITE_END()
