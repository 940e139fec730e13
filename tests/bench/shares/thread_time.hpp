#pragma once

#include <ctime>

namespace troupe::testing {

/// In seconds of this thread's processor time, which other load on the machine hardly changes.
template <class Action>
double thread_time_of(Action action) {
  const auto now = [] {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  };
  const double start = now();
  action();
  return now() - start;
}

}  // namespace troupe::testing
