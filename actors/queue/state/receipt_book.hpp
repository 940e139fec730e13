#pragma once

#include <map>
#include <string>

#include "actors/queue/state/records.hpp"
#include "store/store.hpp"

namespace troupe::actors::queue {

/// The answers to recent submissions, by idempotency key. Each is stored under its cluster's serial.
class receipt_book {
public:
  static constexpr std::int64_t lifetime_seconds = 7 * 24 * 3600;
  static constexpr std::size_t capacity = 100'000;

  const receipt* find(const std::string& owner, const std::string& key) const;

  /// Also forgets what is too old or too much.
  void add(std::uint64_t serial, receipt issued, store::batch& changes);
  void restore(std::uint64_t serial, receipt stored);

private:
  std::map<std::uint64_t, receipt> by_age_;
  /// The views point into `by_age_`.
  std::map<std::pair<std::string_view, std::string_view>, const receipt*> by_key_;
};

}  // namespace troupe::actors::queue
