#include "runtime/process/launch/launcher_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>

#include "runtime/process/cgroups.hpp"
#include "runtime/process/child_signals.hpp"
#include "runtime/process/files/file_helper.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/process/frames.hpp"
#include "runtime/process/keeper/keeper_process.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/launch/launch_request.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

/// Every signal is blocked rather than ignored, so one call gives a job a clean slate.
void reset_signals() {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  // sigaction(3) refuses the two signals that the C library reserves, and a parent may have left them
  // ignored.
  using kernel_action = std::array<sighandler_t, 4>;
  const kernel_action default_action{};
  constexpr int mask_bytes = (NSIG - 1) / 8;
  for (int signal = 1; signal < NSIG; ++signal) {
    kernel_action present{};
    ::syscall(SYS_rt_sigaction, signal, nullptr, present.data(), mask_bytes);
    // A handler is the C library's or a sanitizer's, and ends with execve.
    if (present[0] == SIG_IGN)
      ::syscall(SYS_rt_sigaction, signal, default_action.data(), nullptr, mask_bytes);
  }
}

/// Leaves /dev/null on 0 to 2, and `kept` as 3, which it returns.
int drop_descriptors(int kept) {
  constexpr int first_own = 3;
  const int copy = ::fcntl(kept, F_DUPFD, first_own + 1);
  const int null = ::open("/dev/null", O_RDWR);
  if (copy < 0 || null < 0) throw_errno("cannot open /dev/null");
  for (int standard = 0; standard < first_own; ++standard) ::dup2(null, standard);
  ::dup3(copy, first_own, O_CLOEXEC);
  ::closefrom(first_own + 1);
  return first_own;
}

void say_last_words(int socket, const std::string& cause) {
  const std::string bytes = make_frame({last_words_kind, 0, cause});
  ::send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/// Returns the exit status, which is 0 only if the helper left no process behind.
int run_helper(const launch_request& request, const std::string& home, int socket) noexcept {
  try {
    // Here and not in the launcher, because a directory service may be slow.
    const account_ids account = find_account(request.account);
    if (!request.is_keeper) {
      become(account);
      serve_files(socket);
      return 0;
    }
    sandbox place(home, account.user, account.group);
    become(account);
    return keep_jobs(socket, place) ? 0 : 1;
  } catch (const std::exception& error) {
    say_last_words(socket, error.what());
    return 1;
  }
}

class launcher_loop {
public:
  explicit launcher_loop(int control) : control_(control) { title_.set("troupe-launcher"); }

  /// Returns whether the node has gone. Otherwise it has restarted, and has another launcher.
  bool run() {
    for (bool retired = false; !retired || !helpers_.empty() || has_strays_;) {
      const short events = wait(control_, std::chrono::steady_clock::time_point::max());
      if (events == 0) continue;
      auto received = (events & POLLHUP) != 0 ? std::nullopt : receive_launch(control_);
      if (!received) return true;
      retired = retired || received->request.retire;
      if (received->socket) launch(received->request, received->socket.get());
    }
    return false;
  }

  /// The helpers have seen the node hang up too. Those that do not end by themselves are killed.
  void shut_down() {
    for (const auto& [pid, home] : helpers_) ::kill(pid, SIGCONT);
    wait_until_alone(std::chrono::seconds(3));
    for (const auto& [pid, home] : helpers_) kill_child(pid);
    wait_until_alone(std::chrono::seconds(60));
  }

private:
  /// Looks after the children until `socket` has events, which it returns, or something else has happened.
  short wait(int socket, std::chrono::steady_clock::time_point deadline) {
    if (has_strays_) {
      deadline = std::min(deadline, std::chrono::steady_clock::now() + std::chrono::milliseconds(50));
    }
    std::array<pollfd, 2> polled{{{socket, POLLIN, 0}, {children_.fd(), POLLIN, 0}}};
    ::poll(polled.data(), polled.size(), poll_timeout(deadline));
    if (polled[1].revents != 0) reap();
    if (has_strays_) kill_strays();
    if (!has_strays_) remove_homes();
    return polled[0].revents;
  }

  void wait_until_alone(std::chrono::seconds limit) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while ((!helpers_.empty() || has_strays_) && std::chrono::steady_clock::now() < deadline)
      wait(-1, deadline);
  }

  void launch(const launch_request& request, int socket) {
    std::string home;
    if (request.is_keeper) {
      // Jobs see this path, and `remove_leftovers` must arrive at the same one.
      std::error_code missing;
      const std::string folder = std::filesystem::canonical(request.execute_folder, missing);
      home = join_path(missing ? request.execute_folder : folder, random_name(keeper_home_prefix));
    }
    const pid_t pid = ::fork();
    if (pid == 0) {
      ::close(control_);
      ::close(children_.fd());
      title_.set((request.is_keeper ? "troupe-keeper " : "troupe-files ") + request.account);
      ::_exit(run_helper(request, home, socket));
    }
    if (pid < 0)
      return say_last_words(socket, std::string("cannot start a process: ") + std::strerror(errno));
    helpers_.emplace(pid, std::move(home));
  }

  void reap() {
    children_.acknowledge();
    int status = 0;
    // Bounded, so that strays which fork without pause are also killed and not only reaped.
    for (int reaped = 0; reaped < 1000; ++reaped) {
      const pid_t pid = ::waitpid(-1, &status, WNOHANG | __WALL);
      if (pid <= 0) return;
      auto helper = helpers_.extract(pid);
      if (!helper || status != 0) has_strays_ = true;
      if (helper && !helper.mapped().empty()) abandoned_homes_.push_back(std::move(helper.mapped()));
    }
    std::ignore = std::raise(SIGCHLD);
  }

  /// A child that is no helper is what a dead keeper left.
  void kill_strays() {
    auto strays = own_children();
    std::erase_if(strays, [&](pid_t pid) { return helpers_.contains(pid); });
    std::for_each(strays.rbegin(), strays.rend(), kill_child);
    has_strays_ = !strays.empty();
    if (!has_strays_) sweep_cgroups(node_cgroups());
  }

  void remove_homes() {
    std::erase_if(abandoned_homes_,
                  [](const std::string& home) { return ::rmdir(home.c_str()) == 0 || errno != ENOTEMPTY; });
    if (abandoned_homes_.empty()) return;
    // A full sandbox may take long to remove, and launches must not wait for that.
    const pid_t pid = ::fork();
    if (pid == 0) {
      ::close(control_);
      title_.set("troupe-cleaner");
      for (const auto& home : abandoned_homes_) remove_tree(home);
      ::_exit(0);
    }
    if (pid < 0) return;
    helpers_.emplace(pid, "");
    abandoned_homes_.clear();
  }

  int control_;
  process_title title_;
  child_signals children_;
  /// With a keeper's home; empty for the others.
  std::map<pid_t, std::string> helpers_;
  std::vector<std::string> abandoned_homes_;
  bool has_strays_ = false;
};

}  // namespace

void run_launcher(int control) {
  try {
    reset_signals();
    // What is sent to the node's process group, even SIGKILL, leaves those who must clean up.
    ::setsid();
    std::ignore = ::chdir("/");
    launcher_loop loop(drop_descriptors(control));
    const bool node_has_gone = loop.run();
    loop.shut_down();
    if (node_has_gone) close_cgroups(node_cgroups());
  } catch (...) {
    ::_exit(1);  // Never back into the node's own code.
  }
  ::_exit(0);
}

}  // namespace troupe::process
