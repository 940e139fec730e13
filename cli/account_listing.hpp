#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/client/client.hpp"
#include "cli/output/output_choice.hpp"
#include "cli/output/priority_table.hpp"

namespace troupe::cli {

/// What the display flags of `condor_userprio` ask for.
struct account_view {
  /// Empty means all.
  std::vector<std::string> submitters;
  std::vector<classad::expr> constraints;
  output_choice output;
  /// 0 means the usual ones.
  unsigned columns = 0;
  /// Unless given, wherever there are groups.
  std::optional<bool> hierarchical;
  bool groups_first = false;
  /// A group's sums include its subgroups.
  bool rolls_up = false;
  /// Unless given, a day ago. 0 means always.
  std::optional<std::int64_t> active_since;
};

void print_accounts(client& gateway, const account_view& wanted);

}  // namespace troupe::cli
