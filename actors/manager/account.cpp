#include "actors/manager/account.hpp"

#include <fmt/format.h>

#include "runtime/system/error.hpp"

namespace troupe::actors::manager {

namespace {

void set_commanded(commanded& setting, const change_account& command, std::int64_t now) {
  if (command.lease_seconds == 0) {
    setting = {command.value};
  } else if (now < setting.lease_end) {
    throw input_error(fmt::format("{} has such a lease already; cancel it first", command.submitter));
  } else {
    setting = {setting.lasting, command.value, now + command.lease_seconds};
  }
}

void cancel_lease(commanded& setting, const change_account& command, std::int64_t now) {
  if (now >= setting.lease_end) throw input_error(fmt::format("{} has no such lease", command.submitter));
  setting = {setting.lasting};
}

}  // namespace

void account::advance(const shares::policy& rules, double weight, std::chrono::duration<double> span,
                      std::int64_t now) {
  real_priority = rules.decayed(real_priority, weight, span);
  accumulated += weight * span.count();
  updated = now;
  if (weight <= 0) return;
  if (first_use == 0) first_use = now - static_cast<std::int64_t>(span.count());
  last_use = now;
}

void account::obey(const change_account& command, std::int64_t now) {
  switch (command.action) {
    case account_action::set_factor:
      return set_commanded(factor, command, now);
    case account_action::set_floor:
      return set_commanded(floor, command, now);
    case account_action::set_ceiling:
      return set_commanded(ceiling, command, now);
    case account_action::cancel_factor_lease:
      return cancel_lease(factor, command, now);
    case account_action::cancel_floor_lease:
      return cancel_lease(floor, command, now);
    case account_action::cancel_ceiling_lease:
      return cancel_lease(ceiling, command, now);
    case account_action::set_priority:
      real_priority = std::max(command.value, shares::best_priority);
      return;
    case account_action::set_usage:
      accumulated = command.value;
      return;
    case account_action::set_first_use:
      first_use = static_cast<std::int64_t>(command.value);
      return;
    case account_action::set_last_use:
      last_use = static_cast<std::int64_t>(command.value);
      return;
    case account_action::reset_usage:
    case account_action::reset_all_usage:
      accumulated = 0;
      first_use = now;
      return;
    case account_action::erase:
      *this = {.updated = now};
      return;
  }
}

standing account::standing_of(const shares::policy& rules, const std::string& name, std::int64_t now) const {
  standing found{real_priority * factor.at(now).value_or(rules.priority_factor(name)),
                 floor.at(now).value_or(0)};
  if (const auto most = ceiling.at(now); most && *most >= 0) found.ceiling = most;
  return found;
}

classad::ad account::describe(const shares::policy& rules, const std::string& name, std::int64_t now) const {
  const standing current = standing_of(rules, name, now);
  return {
      {"MyType", "Accounting"},
      {"Name", name},
      {"IsAccountingGroup", false},
      {"AccountingGroup", rules.groups[rules.groups.place(name)].name},
      {"Priority", current.priority},
      {"PriorityFactor", factor.at(now).value_or(rules.priority_factor(name))},
      {"Floor", static_cast<std::int64_t>(current.floor)},
      {"Ceiling", static_cast<std::int64_t>(current.ceiling.value_or(-1))},
      {"WeightedAccumulatedUsage", accumulated},
      {"BeginUsageTime", first_use},
      {"LastUsageTime", last_use},
      {"LastUpdate", now},
  };
}

}  // namespace troupe::actors::manager
