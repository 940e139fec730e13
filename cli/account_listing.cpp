#include "cli/account_listing.hpp"

#include <algorithm>
#include <ctime>
#include <map>

#include "cli/output/terminal.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

using group_places = std::map<std::string, std::size_t>;

void add_amount(classad::ad& total, const classad::ad& part, const classad::name& amount) {
  total.set(amount, total.real(amount).value_or(0) + part.real(amount).value_or(0));
}

void add_history(classad::ad& group, const classad::ad& member) {
  add_amount(group, member, "WeightedAccumulatedUsage");
  const auto time = [](const classad::ad& of, const char* name) { return of.integer(name).value_or(0); };
  group.set("LastUsageTime", std::max(time(group, "LastUsageTime"), time(member, "LastUsageTime")));
  const std::int64_t first = time(member, "BeginUsageTime");
  if (first > 0 && first < group.integer("BeginUsageTime").value_or(first + 1))
    group.set("BeginUsageTime", first);
}

/// Numbers the groups, tells each account its group's number, and sums the accounts up in their groups.
void join_accounts(std::vector<classad::ad>& groups, std::vector<classad::ad>& accounts, bool rolls_up) {
  group_places places;
  for (classad::ad& group : groups) {
    const std::size_t place = places.size();
    places[group.string("Name").value_or("")] = place;
    group.update({{"MyType", "Accounting"},
                  {"IsAccountingGroup", true},
                  {"GroupId", place},
                  {"WeightedAccumulatedUsage", 0.0}});
  }
  for (classad::ad& account : accounts) {
    const std::size_t place = places[account.string("AccountingGroup").value_or("")];
    account.set("GroupId", place);
    add_history(groups.at(place), account);
  }
  for (auto group = groups.rbegin(); rolls_up && group != groups.rend(); ++group) {
    const auto parent = group->string("Parent");
    if (!parent) continue;
    classad::ad& above = groups.at(places[*parent]);
    add_history(above, *group);
    add_amount(above, *group, "WeightedResourcesUsed");
    add_amount(above, *group, "Requested");
  }
}

bool is_wanted(const classad::ad& row, const account_view& wanted, std::int64_t active_since) {
  const auto holds = [&](const classad::expr& constraint) { return evaluate(constraint, row).is_true(); };
  if (!std::ranges::all_of(wanted.constraints, holds)) return false;
  if (wanted.submitters.empty()) {
    return row.evaluate("IsAccountingGroup").is_true() || row.integer("LastUsageTime") >= active_since;
  }
  const std::string name = row.string("Name").value_or("");
  return std::ranges::any_of(wanted.submitters, [&](const std::string& asked) {
    return asked == name || asked == name.substr(0, name.rfind('@'));
  });
}

}  // namespace

void print_accounts(client& gateway, const account_view& wanted) {
  namespace set = priority_columns;
  constexpr std::int64_t day = 86'400;
  auto accounts = classad::nested_ads(gateway.request({.path = "/v1/priorities"}), "accounts");
  auto rows = classad::nested_ads(gateway.request({.path = "/v1/quotas"}), "groups");
  join_accounts(rows, accounts, wanted.rolls_up);
  const bool has_groups = rows.size() > 1;

  priority_layout layout{
      .columns = (wanted.columns & ~set::group_id) == 0 ? wanted.columns | set::most : wanted.columns,
      .hierarchical = wanted.hierarchical.value_or(has_groups && !wanted.groups_first),
      .now = accounts.empty() ? std::time(nullptr) : accounts[0].integer("LastUpdate").value_or(0)};
  layout.active_since = wanted.active_since.value_or(layout.now - day);
  layout.hides_submitters = (layout.columns & (set::priority | set::usage)) == 0;
  if (!has_groups && !layout.hierarchical && !layout.hides_submitters) {
    rows.clear();
    layout.columns &= ~set::quotas;
  }

  std::ranges::stable_sort(accounts, {}, [](const classad::ad& account) { return account.real("Priority"); });
  rows.insert(rows.end(), accounts.begin(), accounts.end());
  if (layout.hierarchical)
    std::ranges::stable_sort(rows, {}, [](const classad::ad& row) { return row.integer("GroupId"); });
  // Programs get every account, as from HTCondor.
  const std::int64_t since =
      wanted.output.is_custom() ? wanted.active_since.value_or(0) : layout.active_since;
  std::erase_if(rows, [&](const classad::ad& row) { return !is_wanted(row, wanted, since); });
  if (!wanted.output.is_custom()) return write_output(priority_table(rows, layout));

  const auto shown = wanted.output.custom_listing();
  listing_printer printer(*shown);
  for (const classad::ad& row : rows) printer.add(row);
  printer.finish();
}

}  // namespace troupe::cli
