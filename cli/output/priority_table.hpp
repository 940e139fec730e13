#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/classad/ad.hpp"

// The table of `condor_userprio`.
namespace troupe::cli {

/// Sets of its columns.
namespace priority_columns {
inline constexpr unsigned group_id = 1U << 0;
inline constexpr unsigned effective_quota = 1U << 1;
inline constexpr unsigned config_quota = 1U << 2;
inline constexpr unsigned surplus = 1U << 3;
inline constexpr unsigned subtree_quota = 1U << 4;
inline constexpr unsigned priority = 1U << 5;
inline constexpr unsigned real_priority = 1U << 6;
inline constexpr unsigned usage = 1U << 7;
inline constexpr unsigned usage_dates = 1U << 8;
inline constexpr unsigned idle_time = 1U << 9;
inline constexpr unsigned requested = 1U << 10;
inline constexpr unsigned bounds = 1U << 11;

inline constexpr unsigned quotas = effective_quota | config_quota | surplus | subtree_quota | requested;
inline constexpr unsigned most = config_quota | surplus | priority | usage | idle_time | requested | bounds;
inline constexpr unsigned all = most | quotas | real_priority | usage_dates;
}  // namespace priority_columns

struct priority_layout {
  unsigned columns = priority_columns::most;
  /// Submitters stand indented under their groups.
  bool hierarchical = false;
  bool hides_submitters = false;
  /// Rows that have had no usage since then were left out; 0 if none were.
  std::int64_t active_since = 0;
  std::int64_t now = 0;
};

/// `rows` are the accounting ads of submitters and groups, in order.
std::string priority_table(const std::vector<classad::ad>& rows, const priority_layout& layout);

}  // namespace troupe::cli
