#pragma once

#include <array>
#include <optional>

#include "runtime/process/keeper_messages.hpp"

namespace troupe::process {

/// Makes the runs of a job that starts again after each checkpoint look like one run.
class run_series {
public:
  /// Forgets the job before.
  void begin(const run_job& order);

  /// The order for the next run; nothing if the job did not allow for one, or its last run has not ended.
  std::optional<run_job> next_order();

  /// Sees each event on its way to the slot, and adds what earlier runs used. False for one that is no news.
  bool admit(keeper_event& event);

  /// How much of standard output or error has been streamed.
  std::uint64_t streamed(bool is_error) const { return order_ ? streamed_.at(is_error ? 1 : 0) : 0; }

private:
  std::optional<run_job> order_;
  bool has_started_ = false;
  bool has_ended_ = false;
  usage earlier_;
  std::array<std::uint64_t, 2> streamed_{};
};

}  // namespace troupe::process
