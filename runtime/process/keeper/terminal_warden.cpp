#include "runtime/process/keeper/terminal_warden.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "runtime/process/child_signals.hpp"
#include "runtime/process/failures.hpp"
#include "runtime/process/keeper/spawn.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

/// For a shell to save its history, and an editor its text.
constexpr std::chrono::seconds hang_up_grace{2};

/// Its arguments are the command and the shells. They are sought here, since the job may be in an image.
constexpr const char* shell_chooser = R"(line=$1; shift
for SHELL in "$@" /bin/sh; do command -v -- "$SHELL" >/dev/null && break; done
export SHELL
exec "$SHELL" ${line:+-c "$line"})";

run_job shell_order(const job_setting& job, const terminal_wish& wish) {
  run_job order = job.order;
  order.executable = "/bin/sh";
  order.arguments = {"sh", "-c", shell_chooser, "sh", wish.command};
  order.arguments.insert(order.arguments.end(), wish.shells.begin(), wish.shells.end());
  order.input = order.output = order.error = "";
  order.takes_terminal = wish.has_tty;
  const auto set = [&](const std::string& prefix, const std::string& value) {
    std::erase_if(order.environment, [&](const std::string& entry) { return entry.starts_with(prefix); });
    order.environment.push_back(prefix + value);
  };
  set("_CONDOR_JOB_PIDS=", std::to_string(job.pid));
  if (wish.has_tty && !wish.type.empty()) set("TERM=", wish.type);
  return order;
}

/// Returns the shell's status, or nothing if it has outlasted a hang-up.
std::optional<int> await_shell(pid_t shell, int keeper, child_signals& children) {
  using clock = std::chrono::steady_clock;
  for (auto deadline = clock::time_point::max(); clock::now() < deadline;) {
    std::array<pollfd, 2> polled{{{children.fd(), POLLIN, 0}, {keeper, POLLIN, 0}}};
    ::poll(polled.data(), polled.size(), poll_timeout(deadline));
    if (polled[1].revents != 0) {
      keeper = -1;
      deadline = clock::now() + hang_up_grace;
      // It leads a session, and is not reaped yet, so the group is its own.
      if (shell > 1) ::kill(-shell, SIGHUP);
    }
    children.acknowledge();
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      if (ended == shell) return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
  }
  return std::nullopt;
}

/// The children of those that die become this process's, for the next round.
void kill_descendants() {
  do {
    while (::waitpid(-1, nullptr, WNOHANG | __WALL) > 0) {
    }
    std::ranges::for_each(own_children(), kill_child);
  } while (::waitpid(-1, nullptr, __WALL) > 0);
}

shell_outcome watch_shell(const job_setting& job, const terminal_wish& wish, int keeper) try {
  child_signals children;
  const auto started = spawn_beside(shell_order(job, wish), job.sandbox_path, job.confined);
  if (const auto* failed = std::get_if<start_failed>(&started)) return {.failed = failed->cause};
  // The keeper's ends of pipes and sockets must close when the keeper closes them.
  const auto [low, high] = std::minmax({keeper, children.fd()});
  for (int each = 0; each < high; ++each) {
    if (each != low) ::close(each);
  }
  ::closefrom(high + 1);
  const auto status = await_shell(std::get<spawned_job>(started).pid, keeper, children);
  kill_descendants();
  return {status.value_or(128 + SIGKILL)};
} catch (const std::exception& error) {
  return {.failed = to_failure(error)};
}

}  // namespace

terminal_warden::terminal_warden(const job_setting& job, const terminal_wish& wish,
                                 const std::array<int, 3>& streams) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot make a socket for the terminal");
  socket_ = descriptor(ends[0]);
  const descriptor far_end(ends[1]);
  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("cannot start a process for the terminal");
  if (pid > 0) return;

  ::prctl(PR_SET_NAME, "troupe-terminal");
  for (std::size_t target = 0; target < streams.size(); ++target)
    ::dup2(streams[target], static_cast<int>(target));
  const std::string report = encode(watch_shell(job, wish, far_end.get()));
  ::send(far_end.get(), report.data(), report.size(), MSG_NOSIGNAL);
  ::_exit(0);
}

const std::optional<shell_outcome>& terminal_warden::outcome() {
  if (outcome_) return outcome_;
  std::array<char, 16384> report;
  const ssize_t size = ::recv(socket_.get(), report.data(), report.size(), MSG_DONTWAIT | MSG_TRUNC);
  if (size > 0 && size <= std::ssize(report)) {
    outcome_ = decode<shell_outcome>({report.data(), static_cast<std::size_t>(size)});
  } else if (size >= 0 || errno != EAGAIN) {
    outcome_ = {.failed = {0, "the job has ended"}};
  }
  return outcome_;
}

}  // namespace troupe::process
