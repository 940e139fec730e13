#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/config/settings.hpp"

namespace troupe::actors::shares {

/// A group's place in its tree. Parents come before their children, and siblings are in alphabetical order.
using group_id = std::uint32_t;
inline constexpr group_id root_group = 0;

/// What the configuration says of one accounting group.
struct group_rules {
  /// As GROUP_NAMES spells it. The root is "<none>".
  std::string name;
  group_id parent = root_group;
  /// One past its last descendant.
  group_id end = 1;
  /// A group has at most one of these two.
  std::optional<double> static_quota;
  double fraction = 0;
  bool accepts_surplus = true;
  bool autoregroups = false;
  /// Its own, or else that of its nearest ancestor.
  std::optional<double> priority_factor;
  /// Patterns of those who may use it. Empty means anyone who may use its parent.
  std::vector<std::string> users;
  /// Summed once, so that a cycle need not visit the children that are empty.
  double children_static = 0;
  double children_fractions = 0;
};

class group_tree {
public:
  /// Throws input_error with the file, line and cause.
  explicit group_tree(const config::settings& knobs);

  /// The root counts.
  group_id size() const { return static_cast<group_id>(groups_.size()); }
  const group_rules& operator[](group_id group) const { return groups_[group]; }
  bool any_autoregroups() const { return any_autoregroups_; }

  /// Whether `group` is `ancestor` or lies below it.
  bool within(group_id group, group_id ancestor) const {
    return group >= ancestor && group < groups_[ancestor].end;
  }

  /// The group of "a.b.user@domain" or "a.b.user": the deepest that exists, or the root.
  group_id place(std::string_view submitter) const;

  /// Why `owner` may not have jobs whose AccountingGroup is `accounting_group`, or nothing if they may.
  /// `owner` is "user@domain", or "user" in UID_DOMAIN.
  std::optional<std::string> refusal(std::string_view owner, std::string_view accounting_group) const;

  /// Knobs that name no group, or that another overrides, each with its file and line.
  const std::vector<std::string>& warnings() const { return warnings_; }

private:
  void add(const std::string& name, const config::settings& knobs);
  void read_group_knob(const config::definition& set, const config::settings& knobs);

  std::vector<group_rules> groups_;
  /// By name in lower case. Hashed, so that placing a submitter costs the same however many groups there are.
  std::unordered_map<std::string, group_id> ids_;
  std::string domain_;
  std::vector<std::string> warnings_;
  bool any_autoregroups_ = false;
};

}  // namespace troupe::actors::shares
