#include "actors/execute/eviction.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"

namespace troupe::actors::execute {

namespace {

std::chrono::seconds bounded_seconds(std::int64_t count) {
  return std::chrono::seconds(std::clamp<std::int64_t>(count, 0, INT32_MAX));
}

}  // namespace

std::chrono::seconds retirement_time(const machine_settings& machine, const classad::ad& slot,
                                     const classad::ad& job, classad::moment now) {
  const auto promised = classad::evaluate(machine.retirement, slot, &job, now).as_integer().value_or(0);
  return bounded_seconds(
      std::min(promised, job.integer("MaxJobRetirementTime", &slot, now).value_or(promised)));
}

kill_times plan_kill(pace how, duration retirement_left, const machine_settings& machine,
                     const classad::ad& job) {
  if (how == pace::fast) return {};
  if (how == pace::quick) retirement_left = {};
  auto asked = job.integer(attr::job_max_vacate_time);
  if (!asked) asked = job.integer(attr::kill_sig_timeout);
  // A job may spend its own retirement on vacating, but no more of the machine's time.
  const duration vacate_time =
      asked ? std::min<duration>(bounded_seconds(*asked), std::max(machine.vacate_time, retirement_left))
            : machine.vacate_time;
  return {std::max(retirement_left - vacate_time, duration::zero()), vacate_time};
}

}  // namespace troupe::actors::execute
