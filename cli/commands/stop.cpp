#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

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

void await_node_exit(const descriptor& process) {
  pollfd watched{.fd = process.get(), .events = POLLIN, .revents = 0};
  while (::poll(&watched, 1, -1) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for the node");
  }
}

int run_stop(arguments words) {
  options("troupe stop",
          "Stops this machine's node and waits until it is gone. The queue is kept; jobs that are running\n"
          "end, and start again with the node.",
          "troupe stop")
      .parse(words);
  endpoint where = endpoint_of(config::settings::load());
  where.personal.reset();
  client gateway(where);
  try {
    const descriptor process = watch_node_process(gateway.node().pid);
    gateway.stop();
    await_node_exit(process);
    fmt::print("The node has stopped.\n");
  } catch (const no_node&) {
    fmt::print("No node is running at {}.\n", where.socket.string());
  }
  return 0;
}

const registration stop_command({"stop", "", "Stop the node", run_stop});

}  // namespace

}  // namespace troupe::cli
