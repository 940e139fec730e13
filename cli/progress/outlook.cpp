#include "cli/progress/outlook.hpp"

#include "cli/progress/tally.hpp"

namespace troupe::cli::progress {

bool comes_true(const classad::expr& test, const classad::ad& my, const classad::ad* target,
                std::int64_t now) {
  constexpr std::int64_t ten_years = std::int64_t{10} * 366 * 86400;
  for (std::int64_t ahead = 0; ahead < ten_years; ahead += ahead / 2 + 1) {
    if (evaluate(test, my, target, now + ahead).is_true()) return true;
  }
  return false;
}

bool will_be_released(const classad::ad& job, std::int64_t now) {
  constexpr std::int64_t held_by_a_person = 1;
  const classad::expr* release = job.find(attr::periodic_release);
  return release != nullptr && job.integer(attr::hold_reason_code) != held_by_a_person &&
         comes_true(*release, job, nullptr, now);
}

}  // namespace troupe::cli::progress
