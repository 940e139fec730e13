#include "cli/interactive/local_terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "cli/output/terminal.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli::interactive {
namespace {

constexpr std::array watched_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH};

volatile std::sig_atomic_t ending_signal = 0;
volatile std::sig_atomic_t window_has_changed = 0;

void note_signal(int number) {
  if (number == SIGWINCH) {
    window_has_changed = 1;
  } else {
    ending_signal = number;
  }
}

}  // namespace

raw_mode::raw_mode() : is_tty_(::tcgetattr(STDIN_FILENO, &before_) == 0) {
  termios raw = before_;
  ::cfmakeraw(&raw);
  if (is_tty_) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

raw_mode::~raw_mode() {
  if (is_tty_) ::tcsetattr(STDIN_FILENO, TCSANOW, &before_);
}

window own_window() {
  winsize size{};
  ::ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
  return {size.ws_row, size.ws_col};
}

signal_watch::signal_watch() {
  std::signal(SIGPIPE, SIG_IGN);
  for (const int number : watched_signals) {
    struct sigaction action {};
    ::sigaction(number, nullptr, &action);
    // As under nohup.
    if (action.sa_handler == SIG_IGN) continue;
    before_.emplace_back(number, action);
    action.sa_handler = note_signal;
    action.sa_flags = number == SIGWINCH ? SA_RESTART : static_cast<int>(SA_RESETHAND);
    ::sigaction(number, &action, nullptr);
  }
}

signal_watch::~signal_watch() {
  for (const auto& [number, action] : before_) ::sigaction(number, &action, nullptr);
}

void signal_watch::check() const {
  if (ending_signal != 0) throw interrupted{ending_signal};
}

void signal_watch::wait(std::span<pollfd> watched, int timeout_ms) const {
  // Blocked but during the wait, so that none can slip in between the look and the wait.
  sigset_t blocked;
  sigset_t usual;
  ::sigemptyset(&blocked);
  for (const int number : watched_signals) ::sigaddset(&blocked, number);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &usual);
  if (ending_signal != 0 || window_has_changed != 0) timeout_ms = 0;
  const timespec timeout{timeout_ms / 1000, timeout_ms % 1000 * 1'000'000L};
  ::ppoll(watched.data(), watched.size(), timeout_ms < 0 ? nullptr : &timeout, &usual);
  window_has_changed = 0;
  ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  check();
}

void signal_watch::write(int fd, std::string_view bytes) const {
  while (!bytes.empty()) {
    check();
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd room{fd, POLLOUT, 0};
      wait({&room, 1});
    } else if (errno == EPIPE) {
      throw output_closed{};
    } else if (errno != EINTR) {
      throw_errno("cannot write the job's output");
    }
  }
}

}  // namespace troupe::cli::interactive
