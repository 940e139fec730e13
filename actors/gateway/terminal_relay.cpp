#include "actors/gateway/terminal_relay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/gateway/json_object.hpp"
#include "net/base64.hpp"
#include "net/http.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::gateway {
namespace {

using call_kind = process::terminal_call::kind;

process::window_size window_in(const json_object& given) {
  const auto side = [&](const char* key) {
    return static_cast<std::uint16_t>(given.integer(key, 0, UINT16_MAX).value_or(0));
  };
  return {side("rows"), side("columns")};
}

/// Text that becomes one argument or variable of a process.
std::string word_in(const json_object& given, const char* key) {
  constexpr std::size_t longest_word = 100'000;
  std::string text = given.text(key).value_or("");
  if (text.size() > longest_word || text.find('\0') != std::string::npos)
    throw input_error(fmt::format("\"{}\" must have at most {} bytes, and no zero", key, longest_word));
  return text;
}

process::terminal_wish wish_in(const json_object& given) {
  given.allow_only({"action", "command", "shells", "term", "rows", "columns", "ends_job"});
  return {.command = word_in(given, "command"),
          .shells = split_list(word_in(given, "shells"), ","),
          .has_tty = given.has("term"),
          .type = word_in(given, "term"),
          .ends_job = given.flag("ends_job")};
}

}  // namespace

void terminal_relay::take_message(std::string_view text) {
  try {
    if (stage_ < stage::ended) read_message(text);
  } catch (const input_error& error) {
    fail(error.what());
  }
}

void terminal_relay::read_message(std::string_view text) {
  const json_object given = json_object::parse(text);
  const std::string action = to_lower(given.text("action").value_or(""));
  require_known(action, key_list{"open", "input", "eof", "resize"}, "action");
  if ((action == "open") != (stage_ == stage::unasked))
    throw input_error(R"(the first message, and no other, must have the action "open")");
  if (action == "open") {
    wish_ = wish_in(given);
    window_ = window_in(given);
    stage_ = stage::opening;
  } else if (action == "resize") {
    given.allow_only({"action", "rows", "columns"});
    window_ = window_in(given);
    owes_touch_ = true;
  } else if (input_end_ != input_end::unseen) {
    throw input_error("the input has already ended");
  } else if (action == "eof") {
    given.allow_only({"action"});
    input_end_ = input_end::seen;
  } else {
    given.allow_only({"action", "data"});
    const auto bytes = net::from_base64(given.text("data").value_or("?"));
    if (!bytes) throw input_error(R"("data" must be base64, with its padding)");
    input_ += *bytes;
  }
}

void terminal_relay::take_answer(call_kind what, std::uint64_t number,
                                 const process::terminal_answer& answer) {
  if (stage_ == stage::ended) return;
  // A read that waits, or the next, brings the same news after the last output.
  if (answer.failed && what != call_kind::read && what != call_kind::open) return;
  if (answer.failed) return fail(answer.failed.text);
  silent_ticks_ = 0;
  line& asked = line_of(what);
  const bool is_latest = asked.number == number;
  if (is_latest) asked = {};
  if (what == call_kind::open && stage_ == stage::opening) {
    stage_ = stage::open;
    texts_.push_back(
        fmt::format(R"({{"event":"opened","job_pid":{},"window":{}}})", answer.job_pid, input_window));
  } else if (what == call_kind::read && answer.position == pieces_read_ + 1) {
    asked = {};
    take_piece(answer);
  } else if (what == call_kind::write) {
    take_receipt(answer.position, is_latest);
  }
}

void terminal_relay::take_piece(const process::terminal_answer& piece) {
  ++pieces_read_;
  for (const auto& [stream, bytes] : {std::pair{"stdout", &piece.output}, {"stderr", &piece.error}}) {
    if (!bytes->empty())
      texts_.push_back(fmt::format(R"({{"event":"{}","data":"{}"}})", stream, net::to_base64(*bytes)));
  }
  if (!piece.status) return;
  texts_.push_back(fmt::format(R"({{"event":"exit","status":{}}})", *piece.status));
  stage_ = stage::ended;
  owes_close_ = true;
}

void terminal_relay::take_receipt(std::uint64_t position, bool is_latest) {
  if (position > input_taken_) {
    const std::uint64_t count = std::min<std::uint64_t>(position - input_taken_, input_.size());
    input_.erase(0, count);
    input_taken_ += count;
  }
  if (is_latest && input_.empty() && input_end_ == input_end::offered) input_end_ = input_end::taken;
}

void terminal_relay::take_refusal(const refusal& refused) {
  if (refused.why == refusal::kind::unavailable) {
    for (line& each : lines_) each.age = call_patience;
  } else if (refused.why != refusal::kind::not_found) {
    fail(refused.cause);
  } else if (stage_ == stage::opening) {
    fail("the job is not running", true);
  } else {
    fail("the job has ended");
  }
}

void terminal_relay::tick() {
  if (stage_ == stage::ended) return;
  if (++silent_ticks_ >= machine_patience)
    return fail(stage_ == stage::unasked ? "no message came" : "the job's machine does not answer");
  // While the client reads nothing there is no other call.
  owes_touch_ = owes_touch_ || silent_ticks_ == call_patience;
  for (line& each : lines_) {
    if (each.number == 0 || ++each.age < call_patience) continue;
    owes_touch_ = owes_touch_ || &each == &line_of(call_kind::touch);
    each = {};
  }
}

void terminal_relay::fail(std::string_view cause, bool may_retry) {
  if (stage_ == stage::ended) return;
  owes_close_ = stage_ != stage::unasked;
  stage_ = stage::ended;
  has_failed_ = true;
  texts_.push_back(fmt::format(R"({{"event":"error","error":{}{}}})", net::json_string(cause),
                               may_retry ? R"(,"retry":true)" : ""));
}

std::vector<process::terminal_call> terminal_relay::calls() {
  std::vector<process::terminal_call> due;
  const auto is_free = [this](call_kind what) { return line_of(what).number == 0; };
  const auto add = [&](call_kind what) -> process::terminal_call& {
    line_of(what) = {++last_number_};
    return due.emplace_back(process::terminal_call{what, terminal_, last_number_, {}, window_});
  };
  if (std::exchange(owes_close_, false)) add(call_kind::close);
  if (stage_ == stage::opening && is_free(call_kind::open)) add(call_kind::open).wish = wish_;
  if (stage_ != stage::open) return due;

  // Before the input, which may be a command that looks at the window.
  if (is_free(call_kind::touch) && std::exchange(owes_touch_, false)) add(call_kind::touch);
  const bool owes_end = input_end_ == input_end::seen || input_end_ == input_end::offered;
  if (is_free(call_kind::write) && (!input_.empty() || owes_end)) {
    process::terminal_call& call = add(call_kind::write);
    call.position = input_taken_;
    call.input = input_.substr(0, process::terminal_piece_bytes);
    call.input_ends = owes_end && call.input.size() == input_.size();
    if (call.input_ends) input_end_ = input_end::offered;
  }
  if (is_free(call_kind::read) && texts_.empty()) add(call_kind::read).position = pieces_read_;
  return due;
}

std::vector<std::string> terminal_relay::texts() {
  if (stage_ == stage::open && std::exchange(input_reported_, input_taken_) != input_taken_)
    texts_.push_back(fmt::format(R"({{"event":"taken","bytes":{}}})", input_taken_));
  return std::exchange(texts_, {});
}

}  // namespace troupe::actors::gateway
