#include "actors/queue/workflow/workflow_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

process::workflow_errand to_request(const dag::errand& order) {
  return {encode(order)};
}

void workflow_files::say(std::string_view text) {
  constexpr std::size_t most_waiting = std::size_t{16} << 20;
  if (lines_.size() < most_waiting) lines_ += dag::report_line(world_.unix_time(), text);
}

void workflow_files::flush() {
  if (!lines_.empty()) write({report_path_, std::exchange(lines_, {}), true});
}

time_point workflow_files::update(const dag::plan& rules, const dag::reports& now, bool has_changed) {
  if (has_changed) lines_ += now.table();
  flush();
  // Such a file costs time for each node, so a large workflow writes it more rarely.
  const std::chrono::seconds least_gap(1 + rules.nodes.size() / 10'000);
  time_point next = time_point::max();
  const auto is_due = [&](picture& file, bool is_stale, std::chrono::seconds gap) {
    file.is_stale = file.is_stale || is_stale;
    const bool due = file.is_stale && world_.now() >= file.not_before;
    if (due) file = {world_.now() + std::max(gap, least_gap), false};
    if (file.is_stale) next = std::min(next, file.not_before);
    return due;
  };
  if (const auto& status = rules.status) {
    if (is_due(status_, has_changed || status->always_updates,
               std::chrono::seconds(status->interval_seconds)))
      write({status->path, now.node_statuses(false)});
    if (status->always_updates) next = std::min(next, status_.not_before);
  }
  if (rules.dot && is_due(dot_, has_changed && rules.dot->updates, {})) write_dot(rules, now);
  return next;
}

void workflow_files::update_last(const dag::plan& rules, const dag::reports& now) {
  lines_ += now.table();
  if (rules.status) write({rules.status->path, now.node_statuses(true)});
  if (rules.dot && (rules.dot->updates || dots_written_ == 0)) write_dot(rules, now);
}

void workflow_files::write_dot(const dag::plan& rules, const dag::reports& now) {
  const dag::dot_file& file = *rules.dot;
  write({file.overwrites ? file.path : fmt::format("{}.{}", file.path, dots_written_), now.dot()});
  ++dots_written_;
}

bool workflow_files::take(const lane_reply& mail) {
  if (!lane_.take(mail)) return false;
  if (const process::failure& failed = mail.reply.failed; failed && failed.text != last_failure_) {
    last_failure_ = failed.text;
    world_.log(fmt::format("The workflow that reports to {}: {}", report_path_, failed.text));
    say("Warning: " + failed.text);
  }
  return true;
}

}  // namespace troupe::actors::queue
