#include "actors/gateway/activity.hpp"

#include <algorithm>
#include <optional>

namespace troupe::actors::gateway {
namespace {

struct state_change {
  /// Empty if the event does not tell.
  std::optional<std::int64_t activity_point::*> from;
  std::int64_t activity_point::*to = nullptr;
};

state_change change_told_by(event_kind kind) {
  switch (kind) {
    case event_kind::submitted:
    case event_kind::moved_in:
      return {nullptr, &activity_point::idle};
    case event_kind::started:
      return {&activity_point::idle, &activity_point::running};
    case event_kind::evicted:
    case event_kind::requeued:
      return {&activity_point::running, &activity_point::idle};
    case event_kind::terminated:
      return {&activity_point::running, nullptr};
    case event_kind::held:
      return {std::nullopt, &activity_point::held};
    case event_kind::released:
      return {&activity_point::held, &activity_point::idle};
    default:
      return {std::nullopt, nullptr};
  }
}

}  // namespace

void activity::shift(std::size_t step, state from, state to) {
  if (from) --(changes_[step].*from);
  if (to) ++(changes_[step].*to);
}

void activity::add(const feed_event& event) {
  if (event.kind == event_kind::edited) return;
  const auto step = static_cast<std::size_t>(
      std::clamp<std::int64_t>((event.time - start_) / step_seconds_, 0, std::ssize(changes_) - 1));
  const state_change told = change_told_by(event.kind);
  const auto [known, is_new] = last_seen_.try_emplace(event.job, sighting{&activity_point::idle, step});
  sighting& last = known->second;
  const state from = told.from.value_or(last.entered);
  // A job that was submitted on hold passes for idle until its release shows otherwise.
  if (!is_new && event.kind == event_kind::released) shift(last.step, last.entered, from);
  shift(step, from, told.to);
  if (event.kind == event_kind::terminated) ++changes_[step].finished;
  last = {told.to, step};
}

std::vector<activity_point> activity::points(const job_totals& now) const {
  std::vector<activity_point> found(changes_.size());
  activity_point level{now.idle, now.running, now.held};
  for (std::size_t step = changes_.size(); step-- > 0;) {
    const activity_point& change = changes_[step];
    found[step] = {level.idle, level.running, level.held, change.finished};
    // More jobs can arrive than are idle only if some of them arrived on hold, and still are.
    const std::int64_t arrived_held = std::max<std::int64_t>(change.idle - level.idle, 0);
    level = {level.idle - change.idle + arrived_held,
             std::max<std::int64_t>(level.running - change.running, 0),
             std::max<std::int64_t>(level.held - change.held - arrived_held, 0)};
  }
  return found;
}

}  // namespace troupe::actors::gateway
