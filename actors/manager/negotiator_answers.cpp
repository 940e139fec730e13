#include <fmt/format.h>

#include "actors/manager/negotiator.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/shares/explain.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::manager {

namespace {

classad::ad group_ad(const shares::policy& rules, const shares::group_report& report) {
  const shares::group_rules& configured = rules.groups[report.group];
  classad::ad shown{
      {"Name", configured.name},
      {"ConfigQuota", configured.static_quota.value_or(configured.fraction)},
      {"IsDynamic", !configured.static_quota && configured.fraction > 0},
      {"SurplusPolicy", configured.autoregroups      ? "regroup"
                        : configured.accepts_surplus ? "byquota"
                                                     : "no"},
      {"SubtreeQuota", report.subtree_quota},
      {"EffectiveQuota", report.quota},
      {"Requested", report.demand},
      {"Allocated", report.allocation},
      {"WeightedResourcesUsed", report.usage},
  };
  if (configured.priority_factor) shown.set("PriorityFactor", *configured.priority_factor);
  if (report.group != shares::root_group) shown.set("Parent", rules.groups[configured.parent].name);
  return shown;
}

quotas_found quotas_under(const shares::policy& rules, const shares::snapshot& pool) {
  shares::quota_table table = shares::tabulate_quotas(rules, pool);
  quotas_found found{.pool_size = table.pool_size, .warnings = std::move(table.warnings)};
  for (const shares::group_report& report : table.groups)
    found.groups.push_back(share(group_ad(rules, report)));
  return found;
}

/// Any user may ask, and cycles wait meanwhile.
std::int64_t steps_for_a_question(const shares::snapshot& pool) {
  return classad::max_evaluation_steps + classad::max_steps_for_an_ad * std::ssize(pool.offers);
}

job_explained explain_within_bounds(const shares::policy& rules, const shares::snapshot& pool,
                                    const explain_job& asked) {
  const classad::work_allowance allowance(steps_for_a_question(pool));
  auto [summary, evidence, remedy, stuck] = shares::explain(rules, pool, asked.submitter, *asked.job);
  const auto spent = pool.carried.efforts.find(asked.submitter);
  if (spent != pool.carried.efforts.end() && spent->second.steps >= rules.steps_per_submitter) {
    evidence.push_back(fmt::format(
        "{} has used up NEGOTIATOR_MAX_STEPS_PER_SUBMITTER, so its costly requests wait for up to a minute.",
        asked.submitter));
  }
  if (!allowance.is_used_up()) return {std::move(summary), std::move(evidence), std::move(remedy), stuck};
  return {fmt::format("The job's expressions take more than {} steps to hold against the pool.",
                      steps_for_a_question(pool)),
          {},
          "Simplify its requirements, rank and requests.",
          /*stuck=*/false};
}

message quotas_on_trial(const std::string& configuration, shares::snapshot pool) {
  const classad::work_allowance allowance(steps_for_a_question(pool));
  pool.carried = {};  // It speaks of the groups in force.
  try {
    quotas_found found =
        quotas_under(shares::policy(config::settings::from_text(configuration, "NEGOTIATOR")), pool);
    if (!allowance.is_used_up()) return found;
    return refusal{refusal::kind::invalid, fmt::format("the configuration takes more than {} steps to try",
                                                       steps_for_a_question(pool))};
  } catch (const input_error& fault) {
    return refusal{refusal::kind::invalid, fault.what()};
  }
}

}  // namespace

/// After a costly answer the other questions wait for the next survey, so that cycles go on between them.
void negotiator::answer_questions() {
  const classad::work_meter work;
  auto next = questions_.begin();
  while (next != questions_.end() && work.steps() < classad::max_evaluation_steps)
    answer_question(*next++, pool_);
  questions_.erase(questions_.begin(), next);
}

void negotiator::answer_question(const envelope& question, const shares::snapshot& pool) {
  const requester waiting{question.from, question.ticket};
  if (const auto* asked = question.content.get<explain_job>())
    return answer(waiting, explain_within_bounds(*settings_.rules, pool, *asked));
  const std::optional<std::string>& trial = question.content.get<find_quotas>()->configuration;
  answer(waiting, trial ? quotas_on_trial(*trial, pool) : quotas_under(*settings_.rules, pool));
}

}  // namespace troupe::actors::manager
