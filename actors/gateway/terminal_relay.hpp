#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "actors/protocol/gateway_messages.hpp"
#include "runtime/process/terminal_messages.hpp"

namespace troupe::actors::gateway {

/// The rules between the client of /v1/terminal and a keeper's terminal. docs/interactive.md has the client's
/// messages. It holds one piece of output, and takes no message while a window of input is waiting.
class terminal_relay {
public:
  /// A client may send this much beyond what has been taken, and still be heard at once.
  static constexpr std::size_t input_window = 2 * process::terminal_piece_bytes;
  /// In ticks, which are seconds: when a call counts as lost, and when the machine does.
  static constexpr int call_patience = 10;
  static constexpr int machine_patience = 60;

  explicit terminal_relay(std::uint64_t terminal) : terminal_(terminal) {}

  bool wants_message() const { return stage_ < stage::ended && input_.size() <= input_window; }
  void take_message(std::string_view text);

  /// `number` is that of the call.
  void take_answer(process::terminal_call::kind what, std::uint64_t number,
                   const process::terminal_answer& answer);
  void take_refusal(const refusal& refused);
  void tick();
  /// Ends the terminal, unless it has ended already.
  void fail(std::string_view cause, bool may_retry = false);

  /// Each returns what is due once. Take texts only when those before have been written.
  std::vector<process::terminal_call> calls();
  std::vector<std::string> texts();

  /// The last text is an error, after which the socket should close.
  bool has_failed() const { return has_failed_; }

private:
  enum class stage : std::uint8_t { unasked, opening, open, ended };

  /// The latest call of one kind.
  struct line {
    /// 0 when none is unanswered.
    std::uint64_t number = 0;
    int age = 0;
  };

  void read_message(std::string_view text);
  void take_piece(const process::terminal_answer& piece);
  void take_receipt(std::uint64_t position, bool is_latest);
  line& line_of(process::terminal_call::kind what) { return lines_.at(static_cast<std::size_t>(what)); }

  std::uint64_t terminal_;
  stage stage_ = stage::unasked;
  bool has_failed_ = false;
  bool owes_close_ = false;
  process::terminal_wish wish_;
  process::window_size window_;
  bool owes_touch_ = false;

  std::array<line, 5> lines_;
  std::uint64_t last_number_ = 0;
  int silent_ticks_ = 0;

  /// What follows the bytes that the shell has taken.
  std::string input_;
  std::uint64_t input_taken_ = 0;
  std::uint64_t input_reported_ = 0;
  enum class input_end : std::uint8_t { unseen, seen, offered, taken } input_end_ = input_end::unseen;

  std::uint64_t pieces_read_ = 0;
  std::vector<std::string> texts_;
};

}  // namespace troupe::actors::gateway
