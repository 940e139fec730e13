#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "runtime/process/keeper/terminal_warden.hpp"

namespace troupe::process {

/// One shell beside a job, and the calls that wait for it. It reads output only for a call, and holds one
/// piece of it and one of input, so a stalled end stalls the other.
class terminal {
public:
  using clock = std::chrono::steady_clock;

  /// Adds its descriptors to the epoll set `watcher`. Throws std::system_error.
  terminal(const job_setting& job, const terminal_call& opening, int watcher);

  /// These add the answers that are due. Call `advance` after `take`, and when the watcher has an event.
  void take(terminal_call call, std::vector<terminal_answer>& answers);
  void advance(std::vector<terminal_answer>& answers);
  void answer_waiting_calls(std::vector<terminal_answer>& answers);

  clock::time_point wake_time() const;
  bool is_abandoned() const { return clock::now() >= heard_at_ + lease_; }
  bool ends_job() const { return ends_job_; }

private:
  struct waiting_call {
    terminal_call call;
    clock::time_point until;
  };

  /// These two return the shell's ends.
  std::array<descriptor, 3> open_tty();
  std::array<descriptor, 3> open_pipes();

  void resize(window_size window) const;
  /// These two return whether the call is done.
  bool write_input(const terminal_call& call);
  bool read_output(const terminal_call& call);
  void answer_write(std::vector<terminal_answer>& answers);
  void answer_read(std::vector<terminal_answer>& answers);

  bool has_tty_;
  bool ends_job_;
  int job_pid_;
  std::chrono::milliseconds lease_;
  clock::time_point heard_at_ = clock::now();

  /// With a tty, the first two are its master and the third is closed.
  descriptor input_;
  descriptor output_;
  descriptor error_;
  std::optional<terminal_warden> warden_;

  std::optional<waiting_call> write_;
  std::optional<waiting_call> read_;
  std::uint64_t input_taken_ = 0;
  /// Kept for a call that is repeated. Its position counts the pieces so far.
  terminal_answer last_piece_;
};

}  // namespace troupe::process
