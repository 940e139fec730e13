#include "cli/interactive/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "cli/client/reply.hpp"
#include "cli/output/terminal.hpp"
#include "net/base64.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli::interactive {
namespace {

net::websocket_reader open_terminal_socket(const endpoint& gateway, const std::string& job) {
  net::request upgrade{.path = "/v1/terminal", .query = {{"job", job}}};
  if (!gateway.server.empty()) upgrade.headers["Troupe-Server"] = gateway.server;
  auto opened = net::websocket_reader::open(gateway.place(), upgrade);
  if (const auto* refusal = std::get_if<net::response>(&opened)) throw input_error(cause_of(*refusal));
  return std::get<net::websocket_reader>(std::move(opened));
}

class shell_session {
public:
  shell_session(const endpoint& gateway, const shell_request& request, const signal_watch& signals)
      : request_(request), signals_(signals), socket_(open_terminal_socket(gateway, request.job)) {}

  /// Returns the id of the job's first process, or nothing if the job is not running.
  std::optional<std::int64_t> open() {
    std::string wish =
        fmt::format(R"({{"action":"open","command":{},"shells":{},"ends_job":{})",
                    exact_json(request_.command), exact_json(request_.shells), request_.ends_job);
    if (request_.has_tty) {
      const char* type = std::getenv("TERM");
      wish +=
          fmt::format(R"(,"term":{},{})", net::json_string(type != nullptr ? type : ""), window_members());
    }
    socket_.write(wish + '}');
    const classad::ad answer = next_event();
    if (answer.boolean("retry") == true) return std::nullopt;
    if (const auto cause = answer.string("error"))
      throw input_error(fmt::format("cannot open a terminal in job {}: {}", request_.job, *cause));
    input_window_ = required_integer(answer, "window");
    return required_integer(answer, "job_pid");
  }

  /// Throws connection_broke unless the shell ends by itself.
  int converse() {
    std::optional<raw_mode> keys;
    if (request_.has_tty) keys.emplace();
    for (;;) {
      const classad::ad event = next_event();
      const std::string kind = required_string(event, "event");
      if (kind == "exit") return static_cast<int>(required_integer(event, "status"));
      if (kind == "error") throw net::connection_broke(required_string(event, "error"));
      if (kind == "taken") input_taken_ = required_integer(event, "bytes");
      if (kind != "stdout" && kind != "stderr") continue;
      const auto bytes = net::from_base64(required_string(event, "data"));
      if (!bytes) refuse_reply("data in base64");
      signals_.write(kind == "stdout" ? STDOUT_FILENO : STDERR_FILENO, *bytes);
    }
  }

private:
  static std::string exact_json(const std::string& text) {
    std::string quoted = net::json_string(text);
    if (classad::parse_json_ad("{\"text\":" + quoted + "}").string("text") != text)
      throw input_error("the command and the shells must be text in UTF-8");
    return quoted;
  }

  std::string window_members() const {
    return fmt::format(R"("rows":{},"columns":{})", window_.rows, window_.columns);
  }

  /// Input has its turn before each event, so that Ctrl-C gets through a flood of output.
  classad::ad next_event() {
    for (;;) {
      const auto text = socket_.read({});
      const bool has_room = !input_has_ended_ && input_sent_ - input_taken_ < input_window_;
      std::array<pollfd, 2> watched{{{has_room ? STDIN_FILENO : -1, POLLIN, 0}, {socket_.fd(), POLLIN, 0}}};
      signals_.wait(watched, text || has_written_ ? 0 : -1);
      has_written_ = false;
      if (request_.has_tty && std::exchange(window_, own_window()) != window_)
        tell(fmt::format(R"({{"action":"resize",{}}})", window_members()));
      if (watched[0].revents != 0) pass_input();
      if (text) return classad::parse_json_ad(*text);
    }
  }

  void pass_input() {
    constexpr std::int64_t most_at_once = 128 << 10;
    buffer_.resize(most_at_once);
    const std::int64_t room = std::min(most_at_once, input_window_ - (input_sent_ - input_taken_));
    const ssize_t count = ::read(STDIN_FILENO, buffer_.data(), static_cast<std::size_t>(room));
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
    // Input that breaks off must not pass for whole. EBADF is what nohup leaves.
    if (count < 0 && errno != EBADF) throw_errno("cannot read standard input");
    input_has_ended_ = count <= 0;
    if (input_has_ended_) return tell(R"({"action":"eof"})");
    input_sent_ += count;
    tell(fmt::format(R"({{"action":"input","data":"{}"}})",
                     net::to_base64({buffer_.data(), static_cast<std::size_t>(count)})));
  }

  void tell(const std::string& text) {
    socket_.write(text);
    has_written_ = true;
  }

  const shell_request& request_;
  const signal_watch& signals_;
  net::websocket_reader socket_;
  /// A message may have arrived meanwhile, which the socket's descriptor does not show.
  bool has_written_ = false;
  window window_ = own_window();

  std::string buffer_;
  /// Nothing is read until the shell is open, so a failed try leaves the input for the next.
  std::int64_t input_window_ = 0;
  std::int64_t input_sent_ = 0;
  std::int64_t input_taken_ = 0;
  bool input_has_ended_ = false;
};

}  // namespace

std::optional<int> run_session(const endpoint& gateway, const shell_request& request,
                               const signal_watch& signals, const std::function<void(std::int64_t)>& opened) {
  shell_session session(gateway, request, signals);
  const auto job_pid = session.open();
  if (!job_pid) return std::nullopt;
  opened(*job_pid);
  try {
    return session.converse();
  } catch (const net::connection_broke& error) {
    signals.check();
    fmt::print(stderr, "ERROR: lost the terminal in job {}: {}\n", request.job, printable(error.what()));
    return status_connection_lost;
  }
}

}  // namespace troupe::cli::interactive
