#include "actors/queue/job/memory_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/work_limits.hpp"

namespace troupe::actors::queue {

namespace {

/// HTCondor's HoldReasonSubCode.
constexpr int memory_exceeded = 102;

/// 0 for what is no amount.
std::int64_t whole_mib(const classad::value& amount) {
  const double mib = amount.as_real().value_or(0);
  return mib > 0 && mib < 1e15 ? static_cast<std::int64_t>(std::ceil(mib)) : 0;
}

std::int64_t next_memory_request(classad::ad& job, std::int64_t present, std::int64_t now) {
  const classad::value steps = job.evaluate("RetryRequestMemory", nullptr, now);
  if (const auto* listed = steps.as_list()) {
    for (const classad::expr& step : *listed) {
      if (const auto amount = whole_mib(classad::evaluate(step, job, nullptr, now)); amount > present)
        return amount;
    }
  }
  const std::int64_t most = whole_mib(job.evaluate("MaxRequestMemory", nullptr, now));
  if (!job.contains("NextRequestMemory")) return most;
  const std::int64_t next = whole_mib(job.evaluate("NextRequestMemory", nullptr, now));
  if (most > 0) return std::min(next, most);
  // Without a maximum, there is one increase.
  job.set("MaxRequestMemory", next);
  return next;
}

}  // namespace

hold_cause memory_hold(job_id job, std::string_view slot_name, const process::job_ended& ended) {
  constexpr std::int64_t step_mib = 128;
  const std::int64_t peak_mib = (ended.used.peak_memory_kib + 1023) / 1024;
  const std::int64_t ample = std::max(2 * ended.passed_memory_mib, peak_mib + peak_mib / 4);
  return {
      fmt::format("Error from {0}: Job has gone over its memory limit of {1} MB, and was stopped at {2} MB. "
                  "To give it more: troupe qedit {3} RequestMemory {4} && troupe release {3}",
                  slot_name, ended.passed_memory_mib, peak_mib, to_string(job),
                  (ample + step_mib - 1) / step_mib * step_mib),
      hold_code::job_out_of_resources, memory_exceeded};
}

std::optional<std::string> raise_memory_request(classad::ad& job, const hold_cause& cause, std::int64_t now) {
  if (cause.code != hold_code::job_out_of_resources || cause.subcode != memory_exceeded) return std::nullopt;
  const classad::work_allowance allowance(batch_steps);
  std::int64_t present = whole_mib(job.evaluate(attr::request_memory, nullptr, now));
  // The request may depend on the machine.
  if (present == 0) present = job.integer(attr::memory_provisioned).value_or(0);
  const std::int64_t next = next_memory_request(job, present, now);
  if (next <= present) return std::nullopt;
  // An expression in the list, such as RequestMemory * 2, would otherwise always give one more step.
  if (const classad::value steps = job.evaluate("RetryRequestMemory", nullptr, now); steps.as_list()) {
    std::vector<classad::expr> fixed;
    for (const classad::expr& step : *steps.as_list())
      fixed.emplace_back(classad::evaluate(step, job, nullptr, now));
    job.set("RetryRequestMemory", classad::value(std::move(fixed)));
  }
  job.set(attr::request_memory, next);
  return fmt::format("The job went over its {} MB of memory, and will run again with {} MB", present, next);
}

}  // namespace troupe::actors::queue
