#include "cli/output/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U;
}

/// The bytes of the C1 control, or the line or paragraph separator, that `text` starts with; else 0.
std::size_t unicode_control_size(std::string_view text) {
  if (text.size() >= 2 && text[0] == '\xc2' && (static_cast<unsigned char>(text[1]) & 0xe0U) == 0x80U)
    return 2;
  return text.starts_with("\u2028") || text.starts_with("\u2029") ? 3 : 0;
}

}  // namespace

void write_output(std::string_view text) {
  std::signal(SIGPIPE, SIG_IGN);  // Under `pipefail`, dying of it would fail `condor_q | grep -q`.
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) throw output_closed{};
  throw_errno("cannot write to standard output");
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

std::string printable(std::string_view text) {
  std::string result = one_line(text);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < result.size();) {
    const auto control = unicode_control_size(std::string_view(result).substr(at));
    result[kept++] = control > 0 ? ' ' : result[at];
    at += std::max<std::size_t>(control, 1);
  }
  result.resize(kept);
  return result;
}

std::size_t character_count(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string_view first_characters(std::string_view text, std::size_t count) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (starts_character(text[at]) && count-- == 0) return text.substr(0, at);
  }
  return text;
}

}  // namespace troupe::cli
