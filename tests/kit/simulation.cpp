#include "tests/kit/simulation.hpp"

#include <algorithm>

namespace troupe::testing {

using actors::duration;
using actors::time_point;

simulation::simulation() : processors_(1), started_(now()) {}

processor& simulation::add_processor(clock_skew skew) {
  processor& added = processors_.emplace_back(skew);
  added.advance_to(now());
  return added;
}

void simulation::shuffle(std::uint64_t seed) {
  is_shuffled_ = true;
  chance = dice(seed);
  random_state_ = chance.roll();
  outside_odds_ = chance.one_of<std::size_t>({3, 8, 40});
  overtaking_odds_ = chance.one_of<std::size_t>({1, 2, 10});
}

bool simulation::step() {
  if (is_shuffled_) return step_by_chance();
  for (processor& each : processors_) {
    if (each.waiting() == 0) continue;
    each.run(0);
    return true;
  }
  return step_part(0);
}

bool simulation::step_by_chance() {
  processor* chosen = nullptr;
  std::size_t busy = 0;
  for (processor& each : processors_) {
    if (each.waiting() > 0 && (++busy == 1 || chance.one_in(busy))) chosen = &each;
  }
  if ((!chosen || chance.one_in(outside_odds_)) && step_part(chance.below(parts.size()))) return true;
  if (!chosen) return false;
  const std::size_t waiting = chosen->waiting();
  chosen->run(waiting > 1 && chance.one_in(overtaking_odds_) ? chance.below(waiting) : waiting - 1);
  return true;
}

bool simulation::step_part(std::size_t first) {
  const std::size_t count = parts.size();
  for (std::size_t turn = 0; turn < count; ++turn) {
    if (parts[(first + turn) % count]->step_outside()) return true;
  }
  return false;
}

void simulation::deliver_all() {
  for (processor& each : processors_) each.run_all();
}

bool simulation::run_until(const std::function<bool()>& done, duration limit) {
  const time_point end = now() + limit;
  while (!done()) {
    if (step()) continue;
    time_point next = end;
    for (const part* each : parts) {
      if (const auto due = each->next_due(); due && *due < next) next = *due;
    }
    for (const processor& each : processors_) {
      if (const auto due = each.next_timer(); due && *due < next) next = *due;
    }
    const bool at_end = now() >= end;
    next = std::max(next, now());
    bool has_fired = false;
    for (processor& each : processors_) has_fired |= each.advance_to(next);
    if (at_end && !has_fired) return false;
  }
  return true;
}

std::int64_t simulation::seconds_passed() const {
  return std::chrono::duration_cast<std::chrono::seconds>(now() - started_).count();
}

std::int64_t simulation::unix_time() const {
  constexpr std::int64_t first_unix_time = 1'800'000'000;  // 2027-01-15 08:00:00 UTC.
  return first_unix_time + seconds_passed();
}

std::uint64_t simulation::random() {
  return random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
}

}  // namespace troupe::testing
