#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "cli/client/destination.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "runtime/system/file.hpp"

namespace troupe::cli {

namespace {

/// Becomes readable when the process has ended, whoever its parent is.
descriptor watch_node_process(std::int64_t pid) {
  descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, static_cast<pid_t>(pid), 0)));
  if (!process) throw_errno(fmt::format("cannot watch the node's process, {}", pid));
  return process;
}

bool ends_within(const descriptor& process, std::chrono::milliseconds time) {
  pollfd watched{.fd = process.get(), .events = POLLIN, .revents = 0};
  const int ready = ::poll(&watched, 1, static_cast<int>(time.count()));
  if (ready < 0 && errno != EINTR) throw_errno("cannot wait for the node");
  return ready > 0;
}

/// Returns whether one answered.
bool stop_answering_node(const endpoint& where) {
  descriptor process;
  try {
    client gateway(where);
    process = watch_node_process(gateway.node().pid);
    gateway.stop();
  } catch (const no_node&) {
    return false;
  }
  // An order that is accepted in the last instant of a restart is lost with the actors.
  while (!ends_within(process, std::chrono::seconds(1))) {
    try {
      client(where).stop();
    } catch (const input_error&) {
      continue;  // Its gateway has closed, to stop or to restart.
    }
  }
  return true;
}

/// A node keeps its lock while it starts or restarts, when nothing listens at its socket.
bool is_lock_held(const std::filesystem::path& file) {
  const descriptor lock(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return lock && ::flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

int run_stop(arguments words) {
  options("troupe stop",
          "Stops this machine's node and waits until it is gone. The queue is kept; jobs that are running\n"
          "end, and start again with the node.",
          "troupe stop")
      .parse(words);
  endpoint where = endpoint_of(config::settings::load());
  where.personal.reset();
  const std::filesystem::path lock = where.socket.parent_path() / "node.lock";
  const auto give_up = std::chrono::steady_clock::now() + where.patience;
  for (bool has_waited = false; !stop_answering_node(where); has_waited = true) {
    if (!is_lock_held(lock)) {
      fmt::print("No node is running at {}.\n", where.socket.string());
      return 0;
    }
    if (std::chrono::steady_clock::now() >= give_up) {
      throw input_error(
          fmt::format("a process holds {}, but no node listens at {}. SIGTERM stops a node too.",
                      lock.string(), where.socket.string()));
    }
    if (!has_waited) fmt::print(stderr, "Waiting for the node, which does not listen at the moment.\n");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  fmt::print("The node has stopped.\n");
  return 0;
}

const registration stop_command({"stop", "", "Stop the node", run_stop});

}  // namespace

}  // namespace troupe::cli
