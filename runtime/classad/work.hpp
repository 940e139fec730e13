#pragma once

#include <cstdint>

// One evaluation is bounded (limits.hpp), but a loop over many ads is not. These measure and bound such a
// loop in steps, which unlike time are the same on every run.
namespace troupe::classad {

/// Counts the steps that this thread's evaluations take from its making. Reading it costs one load.
class work_meter {
public:
  work_meter();
  std::int64_t steps() const;

private:
  std::int64_t start_;
};

/// While it lives, this thread's evaluations share `steps`. Once they are gone, every evaluation is `error`
/// at once, so look at `is_used_up` before believing a result. An inner one cannot outspend an outer one.
class work_allowance {
public:
  explicit work_allowance(std::int64_t steps);
  work_allowance(const work_allowance&) = delete;
  work_allowance& operator=(const work_allowance&) = delete;
  ~work_allowance();

  void extend(std::int64_t steps);
  bool is_used_up() const;

private:
  std::int64_t outer_ceiling_;
};

/// While it lives, each of this thread's evaluations is `error` past `steps`, and not only past
/// `max_evaluation_steps`. An inner one replaces an outer one, and allowances hold as before.
class step_limit {
public:
  explicit step_limit(std::int64_t steps);
  step_limit(const step_limit&) = delete;
  step_limit& operator=(const step_limit&) = delete;
  ~step_limit();

private:
  std::int64_t outer_;
};

/// Counts other work on users' text as steps. False once an allowance is used up.
[[nodiscard]] bool spend_work(std::int64_t steps);

}  // namespace troupe::classad
