#include "runtime/classad/work.hpp"

#include <algorithm>
#include <utility>

#include "runtime/classad/internal/work_account.hpp"

namespace troupe::classad {

work_meter::work_meter() : start_(thread_work.spent) {}

std::int64_t work_meter::steps() const {
  return thread_work.spent - start_;
}

work_allowance::work_allowance(std::int64_t steps) : outer_ceiling_(thread_work.ceiling) {
  thread_work.ceiling = thread_work.spent + std::min(steps, thread_work.left());
}

work_allowance::~work_allowance() {
  thread_work.ceiling = outer_ceiling_;
}

void work_allowance::extend(std::int64_t steps) {
  thread_work.ceiling += std::min(steps, outer_ceiling_ - thread_work.ceiling);
}

bool work_allowance::is_used_up() const {
  return thread_work.left() < 0;
}

step_limit::step_limit(std::int64_t steps) : outer_(std::exchange(thread_work.for_one_evaluation, steps)) {}

step_limit::~step_limit() {
  thread_work.for_one_evaluation = outer_;
}

bool spend_work(std::int64_t steps) {
  thread_work.spent += steps;
  return thread_work.left() >= 0;
}

}  // namespace troupe::classad
