#include "actors/queue/state/job_command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "runtime/classad/codec.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

struct stored_selector {
  std::optional<int> cluster;
  std::optional<int> proc;
  std::optional<std::string> owner;
  /// Empty or one, since `undefined` is stored as nil.
  std::vector<classad::expr> constraint;
  MSGPACK_DEFINE_MAP(cluster, proc, owner, constraint)
};

struct stored_order {
  caller by;
  std::vector<stored_selector> select;
  std::uint64_t later_serial = 0;
  int action = 0;
  std::string reason;
  int subcode = 0;
  classad::ad attributes;
  std::int64_t amount = 0;
  MSGPACK_DEFINE_MAP(by, select, later_serial, action, reason, subcode, attributes, amount)
};

struct stored_place {
  std::size_t selector = 0;
  int cluster = 0;
  int proc = 0;
  MSGPACK_DEFINE_MAP(selector, cluster, proc)
};

std::string reason_for(const change_jobs& command) {
  const std::string_view tool = command.action == job_action::hold      ? "hold"
                                : command.action == job_action::release ? "release"
                                                                        : "rm";
  const std::string reason = command.reason.empty() ? fmt::format("via condor_{}", tool) : command.reason;
  return fmt::format("{} (by user {})", reason, command.by.user);
}

}  // namespace

job_command::job_command(change_jobs request, std::uint64_t later_serial)
    : walk{request.by, std::move(request.select), later_serial},
      action(request.action),
      reason(reason_for(request)),
      subcode(request.subcode),
      attributes(std::move(request.attributes)),
      amount(request.amount) {}

bool job_command::perform(transition& change) const {
  switch (action) {
    case job_action::hold:
      return change.hold({reason, hold_code::user_request, subcode});
    case job_action::release:
      return change.release(reason);
    case job_action::remove:
      return change.remove(reason);
    case job_action::force_remove:
      return change.force_remove();
    case job_action::vacate:
    case job_action::vacate_fast:
      return change.vacate(action == job_action::vacate_fast);
    case job_action::edit:
      return change.edit(attributes);
    case job_action::adjust_priority:
      break;
  }
  const auto bounded = [](std::int64_t priority) {
    return std::clamp<std::int64_t>(priority, std::numeric_limits<int>::min(),
                                    std::numeric_limits<int>::max());
  };
  const std::int64_t old = change.after().ad.integer(attr::job_prio).value_or(0);
  return change.edit({{attr::job_prio, bounded(bounded(old) + bounded(amount))}});
}

std::string job_command::order_record() const {
  stored_order order{walk.by, {},      walk.later_serial, static_cast<int>(action),
                     reason,  subcode, attributes,        amount};
  for (const auto& [id, owner, constraint] : walk.select) {
    stored_selector& selector = order.select.emplace_back();
    selector.owner = owner;
    if (id) std::tie(selector.cluster, selector.proc) = std::tie(id->cluster, id->proc);
    if (constraint) selector.constraint = {*constraint};
  }
  return encode(order);
}

std::string job_command::place_record() const {
  return encode(stored_place{walk.selector, walk.from.cluster, walk.from.proc});
}

job_command job_command::read(std::string_view order_bytes, std::string_view place_bytes) {
  auto order = decode<stored_order>(order_bytes);
  const auto place = decode<stored_place>(place_bytes);
  job_command command;
  command.walk = {std::move(order.by), {}, order.later_serial, place.selector, {place.cluster, place.proc}};
  for (const stored_selector& stored : order.select) {
    job_selector& selector = command.walk.select.emplace_back();
    selector.owner = stored.owner;
    if (stored.cluster) selector.id = {*stored.cluster, stored.proc};
    if (!stored.constraint.empty()) selector.constraint = stored.constraint.front();
  }
  command.action = static_cast<job_action>(order.action);
  command.reason = std::move(order.reason);
  command.subcode = order.subcode;
  command.attributes = std::move(order.attributes);
  command.amount = order.amount;
  return command;
}

}  // namespace troupe::actors::queue
