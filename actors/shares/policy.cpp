#include "actors/shares/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "actors/protocol/attributes.hpp"
#include "actors/shares/limits.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::shares {

namespace {

constexpr double largest_factor = 1e100;
constexpr double largest_weight = 1e15;

bool counts_cpus(const classad::expr& weight) {
  const classad::name* attribute = classad::as_reference(weight);
  return attribute && *attribute == attr::cpus;
}

double as_weight(const classad::value& result) {
  const double weight = result.as_real().value_or(1);
  return weight >= 0 ? std::min(weight, largest_weight) : 1;
}

}  // namespace

policy::policy(const config::settings& knobs)
    : groups(knobs),
      allows_oversubscription(knobs.boolean("NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION")),
      strict_quotas(knobs.boolean("NEGOTIATOR_STRICT_ENFORCE_QUOTA")),
      weighs_slots(knobs.boolean("NEGOTIATOR_USE_SLOT_WEIGHTS")),
      weighs_demand(knobs.boolean("NEGOTIATOR_USE_WEIGHTED_DEMAND")),
      ignores_priorities(knobs.boolean("NEGOTIATOR_IGNORE_USER_PRIORITIES")),
      rounds(knobs.integer("GROUP_QUOTA_MAX_ALLOCATION_ROUNDS", 1)),
      round_robin_rate(knobs.real("GROUP_QUOTA_ROUND_ROBIN_RATE", 1)),
      most_wide_holds(knobs.integer("NEGOTIATOR_MAX_HELD_MACHINES", 0)),
      steps_per_submitter(knobs.integer("NEGOTIATOR_MAX_STEPS_PER_SUBMITTER", 1, std::int64_t{1} << 60)),
      group_order(knobs.expression("GROUP_SORT_EXPR").value_or(0)),
      pool_constraint(knobs.expression("NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT")),
      pre_job_rank(knobs.expression("NEGOTIATOR_PRE_JOB_RANK").value_or(0)),
      post_job_rank(knobs.expression("NEGOTIATOR_POST_JOB_RANK").value_or(0)),
      considers_preemption(knobs.boolean("NEGOTIATOR_CONSIDER_PREEMPTION")),
      preempts_early(knobs.boolean("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION")),
      preemption_requirements(knobs.expression("PREEMPTION_REQUIREMENTS")),
      preemption_rank(knobs.expression("PREEMPTION_RANK").value_or(0)),
      warnings(groups.warnings()),
      slot_weight_(knobs.expression("SLOT_WEIGHT").value_or(classad::reference_to(attr::cpus))),
      request_weight_(knobs.expression("SCHEDD_SLOT_WEIGHT")),
      half_life_seconds_(knobs.real("PRIORITY_HALFLIFE", 1e-3)),
      default_factor_(knobs.real("DEFAULT_PRIO_FACTOR", 1, largest_factor)),
      nice_factor_(knobs.real("NICE_USER_PRIO_FACTOR", 1, largest_factor)),
      remote_factor_(knobs.real("REMOTE_PRIO_FACTOR", 1, largest_factor)),
      nice_group_(knobs.string("NICE_USER_ACCOUNTING_GROUP_NAME") + "."),
      local_domain_(knobs.string("ACCOUNTANT_LOCAL_DOMAIN")),
      default_limit_(knobs.real("CONCURRENCY_LIMIT_DEFAULT", 0)) {
  const classad::value* constant = preemption_requirements ? preemption_requirements->literal() : nullptr;
  if (constant && !constant->is_true()) preemption_requirements.reset();
  for (const config::definition& set : knobs.definitions()) {
    // What stands before a dot is a set of limits, or else the subsystem.
    read_limit(set, set.name, knobs);
    if (const auto dot = set.name.find('.'); dot != std::string::npos) {
      read_limit(set, set.name.substr(dot + 1), knobs);
    }
  }
  list_job_attributes(knobs);
}

void policy::read_limit(const config::definition& set, const std::string& knob,
                        const config::settings& knobs) {
  constexpr std::string_view prefix = "concurrency_limit_default_";
  constexpr std::string_view suffix = "_limit";
  const std::string name = to_lower(knob);
  if (name.starts_with(prefix) && knobs.defined(knob)) {
    set_limits_[name.substr(prefix.size())] = knobs.real(knob, 0);
  } else if (name.ends_with(suffix)) {
    try {
      if (knobs.defined(knob)) limits_[name.substr(0, name.size() - suffix.size())] = knobs.real(knob, 0);
    } catch (const input_error& error) {
      // Macros of other kinds have such names too, so this is no reason to refuse the configuration.
      if (knob == set.name) warnings.push_back(fmt::format("{}, to be a concurrency limit", error.what()));
    }
  }
}

void policy::list_job_attributes(const config::settings& knobs) {
  job_attributes_ = {concurrency_limits};
  const auto add = [&](const std::vector<classad::name>& names) {
    job_attributes_.insert(job_attributes_.end(), names.begin(), names.end());
  };
  for (const classad::expr& each :
       {pre_job_rank, post_job_rank, preemption_requirements.value_or(false), preemption_rank}) {
    add(classad::references_of(each).target);
  }
  if (preemption_requirements) add(classad::references_of(*preemption_requirements).unscoped);
  if (request_weight_) {
    const classad::references read = classad::references_of(*request_weight_);
    add(read.my);
    add(read.unscoped);
  }
  for (const std::string& name : knobs.list("ADD_SIGNIFICANT_ATTRIBUTES")) job_attributes_.emplace_back(name);
  std::ranges::sort(job_attributes_);
  job_attributes_.erase(std::unique(job_attributes_.begin(), job_attributes_.end()), job_attributes_.end());
}

double policy::priority_factor(std::string_view submitter) const {
  if (nice_group_.size() > 1 && submitter.starts_with(nice_group_)) return nice_factor_;
  if (const auto& factor = groups[groups.place(submitter)].priority_factor) return *factor;
  const auto at = submitter.rfind('@');
  const bool remote = !local_domain_.empty() && at != std::string_view::npos &&
                      !iequals(submitter.substr(at + 1), local_domain_);
  return remote ? remote_factor_ : default_factor_;
}

double policy::decayed(double real_priority, double usage, std::chrono::duration<double> elapsed) const {
  const double kept = std::exp2(-std::max(elapsed.count(), 0.0) / half_life_seconds_);
  return std::max(best_priority, kept * real_priority + (1 - kept) * usage);
}

double policy::limit_of(std::string_view name) const {
  if (const auto found = limits_.find(name); found != limits_.end()) return found->second;
  const auto dot = name.find('.');
  const auto set = dot == std::string_view::npos ? set_limits_.end() : set_limits_.find(name.substr(0, dot));
  return set == set_limits_.end() ? default_limit_ : set->second;
}

const classad::expr& policy::weight_on(const classad::ad& machine) const {
  const classad::expr* own = machine.find(own_slot_weight);
  return own && !counts_cpus(*own) ? *own : slot_weight_;
}

bool policy::weighs_cpus_alone(const classad::ad& machine) const {
  return !weighs_slots || counts_cpus(weight_on(machine));
}

double policy::pool_weight(const classad::ad& machine, classad::moment now) const {
  if (pool_constraint && !classad::evaluate(*pool_constraint, machine, nullptr, now).is_true()) return 0;
  const resources whole = capacity_of(machine);
  return weighs_slots ? weigh(machine, whole) : static_cast<double>(whole.cpus);
}

double policy::weigh(const classad::ad& machine, const resources& size) const {
  if (!weighs_slots) return 1;
  const classad::expr& weight = weight_on(machine);
  if (counts_cpus(weight)) return static_cast<double>(size.cpus);
  classad::ad slot = machine;
  set_resources(slot, size);
  return as_weight(classad::evaluate(weight, slot, nullptr, /*now=*/0));
}

double policy::weigh_request(const classad::ad& request, classad::moment now) const {
  if (!weighs_slots || !weighs_demand) return 1;
  if (request_weight_) return as_weight(classad::evaluate(*request_weight_, request, nullptr, now));
  const auto asked = [&](const classad::name& attribute) {
    return static_cast<std::int64_t>(
        std::ceil(std::max(as_weight(request.evaluate(attribute, nullptr, now)), 1.0)));
  };
  if (counts_cpus(slot_weight_)) return static_cast<double>(asked(attr::request_cpus));
  // No machine is at hand, so the job's requests stand for the named resources that the weight reads.
  classad::ad slot;
  for (const classad::name& each : classad::references_of(slot_weight_).unscoped) {
    if (request.contains("Request" + each.text()))
      slot.set(each, amount_asked(request, {}, each.text(), now).value_or(0));
  }
  return weigh(slot, {asked(attr::request_cpus), asked(attr::request_memory), asked(attr::request_disk)});
}

}  // namespace troupe::actors::shares
