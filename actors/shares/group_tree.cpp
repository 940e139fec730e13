#include "actors/shares/group_tree.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace troupe::actors::shares {

namespace {

constexpr std::ptrdiff_t deepest_nesting = 32;

/// Longer prefixes come before those that they start with.
constexpr std::string_view group_knobs[] = {"GROUP_QUOTA_DYNAMIC_",  "GROUP_QUOTA_",
                                            "GROUP_ACCEPT_SURPLUS_", "GROUP_AUTOREGROUP_",
                                            "GROUP_PRIO_FACTOR_",    "GROUP_USERS_"};

/// With the dot as the lowest character, a group's descendants follow it directly.
std::vector<std::string> in_tree_order(const std::vector<std::string>& names) {
  std::vector<std::pair<std::string, std::string>> keyed;
  keyed.reserve(names.size());
  for (const std::string& name : names) {
    keyed.emplace_back(to_lower(name), name);
    std::ranges::replace(keyed.back().first, '.', '\1');
  }
  std::ranges::sort(keyed);
  std::vector<std::string> ordered;
  ordered.reserve(keyed.size());
  for (auto& [key, name] : keyed) ordered.push_back(std::move(name));
  return ordered;
}

/// NEGOTIATOR.GROUP_QUOTA_a is GROUP_QUOTA_a.
std::string_view without_subsystem(std::string_view knob) {
  return istarts_with(knob, "GROUP_") ? knob : knob.substr(knob.find('.') + 1);
}

}  // namespace

group_tree::group_tree(const config::settings& knobs) : domain_(knobs.string("UID_DOMAIN")) {
  groups_.push_back({.name = "<none>"});
  const bool accept_surplus = knobs.boolean("GROUP_ACCEPT_SURPLUS");
  const bool autoregroup = knobs.boolean("GROUP_AUTOREGROUP");
  for (const std::string& name : in_tree_order(knobs.list("GROUP_NAMES"))) {
    add(name, knobs);
    groups_.back().accepts_surplus = accept_surplus;
    groups_.back().autoregroups = autoregroup;
  }
  for (const config::definition& set : knobs.definitions()) read_group_knob(set, knobs);

  for (group_id id = 1; id < size(); ++id) {
    group_rules& group = groups_[id];
    group_rules& parent = groups_[group.parent];
    if (group.static_quota && group.fraction > 0) {
      const auto set = knobs.definition_of("GROUP_QUOTA_DYNAMIC_" + group.name);
      warnings_.push_back(fmt::format("{}: {} has no effect, because GROUP_QUOTA_{} is set too",
                                      to_string(set->where), set->name, group.name));
      group.fraction = 0;
    }
    parent.children_static += group.static_quota.value_or(0);
    parent.children_fractions += group.fraction;
    if (!group.priority_factor) group.priority_factor = parent.priority_factor;
    any_autoregroups_ |= group.autoregroups;
  }
}

void group_tree::add(const std::string& name, const config::settings& knobs) {
  const auto refuse = [&](std::string_view cause) {
    knobs.reject("GROUP_NAMES", fmt::format("'{:.200}' {}", name, cause));
  };
  if (iequals(name, groups_[root_group].name)) refuse("is the root's name");
  if (name.starts_with('.') || name.ends_with('.') || name.find("..") != std::string::npos) {
    refuse("has an empty part between its dots");
  }
  if (const auto odd = name.find_first_of("@\"'#=;"); odd != std::string::npos) {
    refuse(fmt::format("cannot be a group's name, because of the {}", name[odd]));
  }
  if (std::ranges::count(name, '.') >= deepest_nesting) {
    refuse(fmt::format("is more than {} groups deep", deepest_nesting));
  }
  group_id parent = root_group;
  if (const auto dot = name.rfind('.'); dot != std::string::npos) {
    const auto found = ids_.find(to_lower(name.substr(0, dot)));
    if (found == ids_.end()) refuse(fmt::format("needs its parent '{}' in the list", name.substr(0, dot)));
    parent = found->second;
  }
  if (!ids_.emplace(to_lower(name), size()).second) refuse("is listed twice");
  groups_.push_back({.name = name, .parent = parent, .end = size() + 1});
  for (; parent != root_group; parent = groups_[parent].parent) groups_[parent].end = size();
  groups_[root_group].end = size();
}

void group_tree::read_group_knob(const config::definition& set, const config::settings& knobs) {
  const std::string_view knob = without_subsystem(set.name);
  const auto* family = std::ranges::find_if(group_knobs, [&](auto each) { return istarts_with(knob, each); });
  if (family == std::end(group_knobs) || !knobs.defined(knob)) return;
  if (iequals(knob, "GROUP_QUOTA_ROUND_ROBIN_RATE") || iequals(knob, "GROUP_QUOTA_MAX_ALLOCATION_ROUNDS"))
    return;

  const std::string_view name = knob.substr(family->size());
  const auto found = ids_.find(to_lower(name));
  if (found == ids_.end()) {
    // Its author believes that the group is closed to others.
    if (*family == "GROUP_USERS_") knobs.reject(knob, fmt::format("'{}' is not in GROUP_NAMES", name));
    warnings_.push_back(fmt::format("{}: {} has no effect, because '{}' is not in GROUP_NAMES",
                                    to_string(set.where), set.name, name));
    return;
  }
  group_rules& group = groups_[found->second];
  if (*family == "GROUP_QUOTA_DYNAMIC_") group.fraction = knobs.real(knob, 0, 1);
  if (*family == "GROUP_QUOTA_") group.static_quota = knobs.real(knob, 0, 1e15);
  if (*family == "GROUP_ACCEPT_SURPLUS_") group.accepts_surplus = knobs.boolean(knob);
  if (*family == "GROUP_AUTOREGROUP_") group.autoregroups = knobs.boolean(knob);
  if (*family == "GROUP_PRIO_FACTOR_") group.priority_factor = knobs.real(knob, 1, 1e100);
  if (*family == "GROUP_USERS_") group.users = knobs.list(knob);
}

group_id group_tree::place(std::string_view submitter) const {
  const std::string name = to_lower(submitter.substr(0, submitter.find('@')));
  group_id deepest = root_group;
  for (auto dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    const auto found = ids_.find(name.substr(0, dot));
    if (found == ids_.end()) break;
    deepest = found->second;
  }
  return deepest;
}

std::optional<std::string> group_tree::refusal(std::string_view owner,
                                               std::string_view accounting_group) const {
  const auto qualified = [&](std::string_view user) {
    const auto at = user.find('@');
    const std::string_view domain = at == std::string_view::npos ? domain_ : user.substr(at + 1);
    return fmt::format("{}@{}", user.substr(0, at), to_lower(domain));
  };
  const std::string user = qualified(owner);
  const auto admits = [&](const std::string& pattern) {
    return ::fnmatch(qualified(pattern).c_str(), user.c_str(), 0) == 0;
  };
  // The nearest list decides, so that a subgroup may have members of its own.
  group_id id = place(accounting_group);
  while (id != root_group && groups_[id].users.empty()) id = groups_[id].parent;
  if (id == root_group || std::ranges::any_of(groups_[id].users, admits)) return std::nullopt;
  return fmt::format("{} may not use the accounting group {}: GROUP_USERS_{} does not list them", owner,
                     groups_[place(accounting_group)].name, groups_[id].name);
}

}  // namespace troupe::actors::shares
