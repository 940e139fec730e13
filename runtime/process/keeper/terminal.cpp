#include "runtime/process/keeper/terminal.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

descriptor duplicate_of(const descriptor& original) {
  descriptor copy(::fcntl(original.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) throw_errno("cannot open a terminal");
  return copy;
}

/// Returns the end for reading first.
std::pair<descriptor, descriptor> roomy_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe for the terminal");
  // Each piece costs a round trip. A user who has too many pipes keeps the usual size.
  ::fcntl(ends[0], F_SETPIPE_SZ, static_cast<int>(terminal_piece_bytes));
  return {descriptor(ends[0]), descriptor(ends[1])};
}

/// Less than a whole piece if that is all there is for now.
std::string read_waiting_bytes(const descriptor& source) {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (source && bytes.size() < terminal_piece_bytes) {
    const ssize_t count =
        ::read(source.get(), buffer.data(), std::min(buffer.size(), terminal_piece_bytes - bytes.size()));
    if (count <= 0) break;
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

}  // namespace

terminal::terminal(const job_setting& job, const terminal_call& opening, int watcher)
    : has_tty_(opening.wish.has_tty),
      ends_job_(opening.wish.ends_job),
      job_pid_(job.pid),
      lease_(std::clamp<std::int64_t>(opening.wish.lease_ms, 0, 3'600'000)) {
  const std::array<descriptor, 3> streams = has_tty_ ? open_tty() : open_pipes();
  resize(opening.window);
  warden_.emplace(job, opening.wish, std::array{streams[0].get(), streams[1].get(), streams[2].get()});
  for (const int each : {input_.get(), output_.get(), error_.get(), warden_->fd()}) {
    if (each < 0) continue;
    ::fcntl(each, F_SETFL, O_NONBLOCK);
    // By edge, since output that no call asks for must wake nobody.
    epoll_event wanted{.events = EPOLLET | (each == input_.get() ? EPOLLOUT : EPOLLIN), .data = {}};
    if (::epoll_ctl(watcher, EPOLL_CTL_ADD, each, &wanted) != 0) throw_errno("cannot watch the terminal");
  }
}

std::array<descriptor, 3> terminal::open_tty() {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  input_ = descriptor(::posix_openpt(flags));
  std::array<char, 64> name{};
  if (!input_ || ::unlockpt(input_.get()) != 0 || ::ptsname_r(input_.get(), name.data(), name.size()) != 0)
    throw_errno("cannot open a terminal");
  output_ = duplicate_of(input_);
  const descriptor tty = open_file(name.data(), flags);
  if (termios modes{}; ::tcgetattr(tty.get(), &modes) == 0) {
    modes.c_iflag |= IUTF8;
    ::tcsetattr(tty.get(), TCSANOW, &modes);
  }
  return {duplicate_of(tty), duplicate_of(tty), duplicate_of(tty)};
}

std::array<descriptor, 3> terminal::open_pipes() {
  std::array<descriptor, 3> streams;
  std::tie(streams[0], input_) = roomy_pipe();
  std::tie(output_, streams[1]) = roomy_pipe();
  std::tie(error_, streams[2]) = roomy_pipe();
  return streams;
}

void terminal::resize(window_size window) const {
  const winsize size{window.rows, window.columns, 0, 0};
  if (has_tty_) ::ioctl(output_.get(), TIOCSWINSZ, &size);
}

void terminal::take(terminal_call call, std::vector<terminal_answer>& answers) {
  heard_at_ = clock::now();
  if (call.what == terminal_call::kind::read) {
    answer_read(answers);
    read_ = {std::move(call), heard_at_ + longest_terminal_wait};
  } else if (call.what == terminal_call::kind::write) {
    answer_write(answers);
    write_ = {std::move(call), heard_at_ + longest_terminal_wait};
  } else {
    if (call.what == terminal_call::kind::touch) resize(call.window);
    answers.push_back({.number = call.number, .job_pid = job_pid_});
  }
}

void terminal::advance(std::vector<terminal_answer>& answers) {
  const auto now = clock::now();
  if (write_ && (write_input(write_->call) || now >= write_->until)) answer_write(answers);
  if (read_ && (read_output(read_->call) || now >= read_->until)) answer_read(answers);
}

bool terminal::write_input(const terminal_call& call) {
  if (call.position > input_taken_) return true;
  while (input_taken_ - call.position < call.input.size()) {
    const std::string_view rest = std::string_view(call.input).substr(input_taken_ - call.position);
    const ssize_t count = ::write(input_.get(), rest.data(), rest.size());
    // Input that nobody will read stays with its sender, as if the reader were slow.
    if (count <= 0) return false;
    input_taken_ += static_cast<std::uint64_t>(count);
  }
  if (call.input_ends && !has_tty_) input_.reset();
  return true;
}

bool terminal::read_output(const terminal_call& call) {
  if (call.position != last_piece_.position) return true;
  // Before the reading, so that no output can follow the status.
  const std::optional<shell_outcome>& outcome = warden_->outcome();
  terminal_answer piece{.position = call.position + 1,
                        .output = read_waiting_bytes(output_),
                        .error = read_waiting_bytes(error_)};
  if (piece.output.empty() && piece.error.empty()) {
    if (!outcome) return false;
    piece.status = outcome->status;
    piece.failed = outcome->failed;
  }
  last_piece_ = std::move(piece);
  return true;
}

void terminal::answer_write(std::vector<terminal_answer>& answers) {
  if (write_) answers.push_back({.number = write_->call.number, .position = input_taken_});
  write_.reset();
}

void terminal::answer_read(std::vector<terminal_answer>& answers) {
  if (!read_) return;
  const terminal_call& call = read_->call;
  const bool has_piece = call.position + 1 == last_piece_.position;
  answers.push_back(has_piece ? last_piece_ : terminal_answer{.position = call.position});
  answers.back().number = call.number;
  read_.reset();
}

void terminal::answer_waiting_calls(std::vector<terminal_answer>& answers) {
  answer_write(answers);
  answer_read(answers);
}

terminal::clock::time_point terminal::wake_time() const {
  auto time = heard_at_ + lease_;
  if (write_) time = std::min(time, write_->until);
  return read_ ? std::min(time, read_->until) : time;
}

}  // namespace troupe::process
