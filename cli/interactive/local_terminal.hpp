#pragma once

#include <poll.h>
#include <termios.h>

#include <csignal>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

// The user's end of a job's terminal.
namespace troupe::cli::interactive {

/// While it lives, the tty on standard input passes every key on, Ctrl-C too.
class raw_mode {
public:
  raw_mode();
  raw_mode(const raw_mode&) = delete;
  raw_mode& operator=(const raw_mode&) = delete;
  ~raw_mode();

private:
  termios before_{};
  bool is_tty_;
};

struct window {
  int rows = 0;
  int columns = 0;
  bool operator==(const window&) const = default;
};

/// Of the tty on standard input; zeros if there is none.
window own_window();

/// A signal has asked the command to end.
struct interrupted {
  int signal = 0;
};

/// While it lives, the signals that end a command are noted, so that it can tidy up first. The same signal
/// again ends it at once. There is one at a time.
class signal_watch {
public:
  signal_watch();
  signal_watch(const signal_watch&) = delete;
  signal_watch& operator=(const signal_watch&) = delete;
  ~signal_watch();

  /// These throw `interrupted`.
  void check() const;
  /// Waits for one of the descriptors, the timeout (or with -1, none), or a change of the window.
  void wait(std::span<pollfd> watched, int timeout_ms = -1) const;
  /// Also to a descriptor that does not block. Throws output_closed if nobody reads.
  void write(int fd, std::string_view bytes) const;

private:
  std::vector<std::pair<int, struct sigaction>> before_;
};

}  // namespace troupe::cli::interactive
