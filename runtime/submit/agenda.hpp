#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

// A job's ad is made by rules, each of which reads macros and attributes and sets attributes. From one job to
// the next, only the rules that read something that has changed run again.
namespace troupe::submit {

/// Rules run in this order, and a later rule's attribute wins.
struct rule_id {
  std::uint32_t stage = 0;
  std::uint32_t index = 0;

  friend auto operator<=>(const rule_id&, const rule_id&) = default;
};

/// The rules that have ever read one macro or attribute, in order.
using readers = std::vector<rule_id>;

/// Which rule is running, and which must run before the next job is complete.
class agenda {
public:
  void add(rule_id rule) { due_.insert(rule); }

  /// Ends the running rule and starts the first that is due, if any.
  std::optional<rule_id> advance() {
    running_ = due_.empty() ? std::nullopt : std::optional(due_.extract(due_.begin()).value());
    return running_;
  }

  const std::optional<rule_id>& running() const { return running_; }

  /// Records that the running rule, if there is one, depends on what `known` belongs to.
  void note_read(readers& known) const {
    if (!running_) return;
    const auto place = std::ranges::lower_bound(known, *running_);
    if (place == known.end() || *place != *running_) known.insert(place, *running_);
  }

  /// A rule cannot see what it or a later rule sets, so only later readers become due.
  void note_change(const readers& known) {
    due_.insert(running_ ? std::ranges::upper_bound(known, *running_) : known.begin(), known.end());
  }

private:
  std::set<rule_id> due_;
  std::optional<rule_id> running_;
};

}  // namespace troupe::submit
