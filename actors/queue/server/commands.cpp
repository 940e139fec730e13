#include "actors/queue/server/commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/server/admission.hpp"

namespace troupe::actors::queue {

namespace {

bool may_change(const caller& by, const cluster& jobs) {
  return by.admin || by.user == jobs.owner;
}

std::vector<job_ptr> select_rows(const job_selector& selector, const caller& by, const job_table& jobs,
                                 std::int64_t now) {
  std::vector<job_ptr> rows;
  const auto wanted = [&](const cluster& each) {
    return selector.owner ? each.owner == *selector.owner : selector.id || may_change(by, each);
  };
  const auto collect = [&](const job_ptr& row) {
    if (wanted(*row->cluster) &&
        (!selector.constraint ||
         classad::evaluate(*selector.constraint, *visible_ad(row, by), nullptr, now).is_true())) {
      rows.push_back(row);
    }
    return true;
  };
  if (selector.id) {
    jobs.scan(*selector.id, {}, collect);
  } else {
    jobs.scan({}, wanted, collect);
  }
  return rows;
}

std::string reason_for(const change_jobs& command) {
  const std::string_view tool = command.action == job_action::hold      ? "hold"
                                : command.action == job_action::release ? "release"
                                                                        : "rm";
  const std::string reason = command.reason.empty() ? fmt::format("via condor_{}", tool) : command.reason;
  return fmt::format("{} (by user {})", reason, command.by.user);
}

bool perform(const change_jobs& command, const std::string& reason, transition& change) {
  switch (command.action) {
    case job_action::hold:
      return change.hold({reason, hold_code::user_request, command.subcode});
    case job_action::release:
      return change.release(reason);
    case job_action::remove:
      return change.remove(reason);
    case job_action::force_remove:
      return change.force_remove();
    case job_action::edit:
      return change.edit(command.attributes);
    case job_action::adjust_priority:
      break;
  }
  const auto bounded = [](std::int64_t priority) {
    return std::clamp<std::int64_t>(priority, std::numeric_limits<int>::min(),
                                    std::numeric_limits<int>::max());
  };
  const std::int64_t old = change.after().ad.integer(attr::job_prio).value_or(0);
  return change.edit({{attr::job_prio, bounded(bounded(old) + bounded(command.amount))}});
}

}  // namespace

jobs_changed run_command(const change_jobs& command, const job_table& jobs, std::int64_t now,
                         const std::function<void(const transition&)>& apply) {
  if (command.action == job_action::edit) admit_edit(command.attributes);
  const std::string reason = reason_for(command);
  jobs_changed done;
  for (const job_selector& selector : command.select) {
    change_count& count = done.results.emplace_back();
    for (job_ptr& row : select_rows(selector, command.by, jobs, now)) {
      ++count.matched;
      if (!may_change(command.by, *row->cluster)) {
        ++count.denied;
      } else if (transition change(std::move(row), now); perform(command, reason, change)) {
        apply(change);
        ++count.changed;
      }
    }
  }
  return done;
}

}  // namespace troupe::actors::queue
