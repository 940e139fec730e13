#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "tests/system/checks.hpp"

namespace troupe::testing {

/// A user at a real tty of 24 rows and 80 columns, who has typed one command.
class user_tty {
public:
  user_tty(const pool& site, const std::string& line)
      : master_(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) {
    BOOST_REQUIRE(master_ && ::unlockpt(master_.get()) == 0);
    const std::string name = ::ptsname(master_.get());
    BOOST_REQUIRE(::chown(name.c_str(), site.user().uid, site.user().gid) == 0);
    tty_ = open_file(name, O_RDWR | O_NOCTTY);
    resize(24, 80);
    command_.emplace(site.command(fmt::format("TERM=vt100 exec setsid -c {} <>{} >&0 2>&0", line, name)));
  }

  void type(std::string_view keys) const { write_all(master_.get(), keys, "the tty"); }

  void resize(unsigned short rows, unsigned short columns) const {
    const winsize size{rows, columns, 0, 0};
    BOOST_REQUIRE(::ioctl(master_.get(), TIOCSWINSZ, &size) == 0);
  }

  /// Waits for `text`, and returns what came before it since the last call.
  std::string await(std::string_view text) {
    while (shown_.find(text) == std::string::npos) {
      pollfd readable{master_.get(), POLLIN, 0};
      const int ready = ::poll(&readable, 1, static_cast<int>(patience / std::chrono::milliseconds(1)));
      BOOST_REQUIRE_MESSAGE(ready == 1, "the tty never showed '" << text << "' after:\n" << shown_);
      std::array<char, 4096> bytes{};
      const ssize_t count = ::read(master_.get(), bytes.data(), bytes.size());
      BOOST_REQUIRE(count > 0);
      shown_.append(bytes.data(), static_cast<std::size_t>(count));
    }
    std::string before = shown_.substr(0, shown_.find(text));
    shown_.erase(0, before.size() + text.size());
    return before;
  }

  /// For a job whose environment has PS1=ready>. Returns the line's echo and output.
  std::string enter(std::string_view line) {
    type(fmt::format("{}\r", line));
    return await("ready>");
  }

  bool is_cooked() const {
    termios modes{};
    return ::tcgetattr(tty_.get(), &modes) == 0 && (modes.c_lflag & ICANON) != 0;
  }

  child_process& command() { return *command_; }

private:
  descriptor master_;
  descriptor tty_;
  std::optional<child_process> command_;
  std::string shown_;
};

}  // namespace troupe::testing
