#include "cli/client/personal_node.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/spawn_attributes.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

void create_private_folder(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder)) return;
  create_private_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) throw_errno("cannot create " + folder.string());
}

/// Commands take turns to start a node, so that a slow start is not mistaken for a failed one.
descriptor wait_for_turn(const std::filesystem::path& folder) {
  descriptor lock = open_file(folder / "start.lock", O_RDWR | O_CREAT, 0600);
  while (::flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw_errno("cannot lock " + folder.string());
  }
  return lock;
}

pid_t spawn_detached_node(const std::filesystem::path& program, const descriptor& console) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, console.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, console.get(), STDERR_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  ::posix_spawn_file_actions_addchdir_np(&actions, "/");

  const spawn_attributes attributes(POSIX_SPAWN_SETSID);
  std::string name = "troupe";
  std::string command = "node";
  const std::array<char*, 3> argv{name.data(), command.data(), nullptr};
  pid_t pid = 0;
  const int failure = ::posix_spawn(&pid, program.c_str(), &actions, attributes.get(), argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw std::system_error(failure, std::generic_category(), "cannot run " + program.string());
  return pid;
}

[[noreturn]] void report_failed_start(const personal_node& node, const descriptor& console, off_t from,
                                      int status) {
  constexpr off_t most_shown = 2000;
  ::lseek(console.get(), std::max(from, ::lseek(console.get(), 0, SEEK_END) - most_shown), SEEK_SET);
  const std::string last_words = read_all(console.get(), node.console.native());
  const auto ending = WIFSIGNALED(status) ? fmt::format("was killed by signal {}", WTERMSIG(status))
                                          : fmt::format("exited with status {}", WEXITSTATUS(status));
  throw input_error(
      std::string(trim(fmt::format("cannot start a personal pool: its node {}. The end of {}:\n{}", ending,
                                   node.console.string(), last_words))));
}

}  // namespace

bool start_personal_node(const personal_node& node, const std::function<bool()>& answers) {
  using namespace std::chrono_literals;
  using clock = std::chrono::steady_clock;
  create_private_folder(std::filesystem::absolute(node.local_dir));
  create_private_folder(std::filesystem::absolute(node.console).parent_path());
  const descriptor turn = wait_for_turn(node.local_dir);
  const descriptor console = open_file(node.console, O_RDWR | O_CREAT | O_APPEND, 0600);
  const auto give_up = clock::now() + node.patience;
  for (auto pause = 50ms; !answers(); pause *= 2) {
    const off_t written_before = ::lseek(console.get(), 0, SEEK_END);
    const pid_t pid = spawn_detached_node(node.program, console);
    int status = 0;
    while (::waitpid(pid, &status, WNOHANG) == 0) {
      if (answers()) return true;
      std::this_thread::sleep_for(3ms);
    }
    if (clock::now() + pause > give_up && !answers())
      report_failed_start(node, console, written_before, status);
    std::this_thread::sleep_for(pause);
  }
  return false;
}

void announce_personal_node(const personal_node& node) {
  if (::isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "Started a personal pool in {}. It stops when idle, or with 'troupe stop'.\n",
             node.local_dir.string());
}

}  // namespace troupe::cli
