#include "cli/output/priority_table.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"

namespace troupe::cli {

namespace {

struct priority_column {
  unsigned set;
  std::size_t width;
  std::string_view above;
  std::string_view below;
  /// Undefined gives a blank.
  std::string_view expression;
  enum class form : std::uint8_t { whole, hundredths, text, date, span } shown = form::hundredths;
};

std::vector<priority_column> chosen_priority_columns(unsigned sets) {
  namespace set = priority_columns;
  using form = priority_column::form;
  std::vector<priority_column> columns{
      {set::group_id, 5, "Group", "Id", "GroupId", form::whole},
      {set::effective_quota, 9, "Effective", "Quota", "EffectiveQuota"},
      {set::config_quota, 9, "Config", "Quota", "ConfigQuota"},
      {set::surplus, 7, "Use", "Surplus",
       R"(SurplusPolicy == "no" ? "no" : isUndefined(Parent) ? "yes" : SurplusPolicy == "regroup" ? "Regroup" : "ByQuota")",
       form::text},
      {set::subtree_quota, 9, "Subtree", "Quota", "SubtreeQuota"},
      {set::priority, 12, "Effective", "Priority", "Priority"},
      {set::real_priority, 8, "Real", "Priority", "Priority / PriorityFactor"},
      {set::priority, 9, "Priority", "Factor", "PriorityFactor"},
      {set::usage, 6, "Wghted", "In Use", "WeightedResourcesUsed", form::whole},
      {set::usage, 12, "Total Usage", "(wghted-hrs)", "WeightedAccumulatedUsage / 3600.0"},
      {set::usage_dates, 16, "Usage", "Start Time", "BeginUsageTime > 0 ? BeginUsageTime : undefined",
       form::date},
      {set::usage_dates, 16, "Last", "Usage Time", "LastUsageTime > 0 ? LastUsageTime : undefined",
       form::date},
      {set::idle_time, 10, "Time Since", "Last Usage",
       "LastUsageTime > 0 ? time() - LastUsageTime : undefined", form::span},
      {set::requested, 10, "Weighted", "Requested", "Requested", form::whole},
      {set::bounds, 9, "Submitter", "Floor", "Floor > 0 ? Floor : undefined"},
      {set::bounds, 9, "Submitter", "Ceiling", "Ceiling >= 0 ? Ceiling : undefined"},
  };
  std::erase_if(columns, [&](const priority_column& each) { return (each.set & sets) == 0; });
  return columns;
}

std::string priority_cell(const priority_column& column, const classad::value& content) {
  using form = priority_column::form;
  if (column.shown == form::text) return fmt::format("{:<{}}", content.text(), column.width);
  const auto number = content.as_real();
  if (!number) return "";
  const auto seconds = static_cast<std::time_t>(std::min(*number, 1e11));
  if (column.shown == form::date) {
    const std::tm parts = fmt::localtime(seconds);
    return fmt::format("{:2}/{:%d/%Y %H:%M}", parts.tm_mon + 1, parts);
  }
  if (column.shown == form::span) {
    const std::string span = format_duration(seconds);
    return seconds <= 0 ? "<now>" : span.substr(0, span.rfind(':'));
  }
  const std::string plain = fmt::format("{:.{}f}", *number, column.shown == form::whole ? 0 : 2);
  return plain.size() <= column.width
             ? plain
             : fmt::format("{:.{}g}", *number, std::max<std::size_t>(column.width, 7) - 6);
}

bool is_group_row(const classad::ad& row) {
  return row.evaluate("IsAccountingGroup").is_true();
}

std::string priority_row_name(const classad::ad& row, bool hierarchical) {
  std::string name = printable(row.string("Name").value_or(""));
  if (!hierarchical || is_group_row(row)) return name;
  const bool in_root = row.integer("GroupId") == 0;
  return "  " +
         name.substr(in_root ? 0
                             : std::min(row.string("AccountingGroup").value_or("").size() + 1, name.size()));
}

}  // namespace

std::string priority_table(const std::vector<classad::ad>& rows, const priority_layout& layout) {
  const std::vector<priority_column> columns = chosen_priority_columns(layout.columns);
  std::vector<classad::expr> readers;
  readers.reserve(columns.size());
  for (const priority_column& each : columns) readers.push_back(classad::parse_expr(each.expression));

  const std::string count =
      fmt::format("Number of users: {}", std::ssize(rows) - std::ranges::count_if(rows, is_group_row));
  std::size_t name_width = count.size();
  for (const classad::ad& row : rows)
    name_width = std::max(name_width, priority_row_name(row, layout.hierarchical).size());
  if (layout.hierarchical) name_width += 2;

  std::string text = fmt::format("Last Priority Update: {}\n", format_date(layout.now));
  const auto add_line = [&](std::string_view name, const std::function<std::string(std::size_t)>& cell) {
    text += fmt::format("{:<{}}", name, name_width);
    for (std::size_t at = 0; at < columns.size(); ++at)
      text += fmt::format(" {:>{}}", cell(at), columns[at].width);
    text += '\n';
  };
  const auto add_heading = [&](std::string_view name, std::string_view priority_column::*part) {
    add_line(name,
             [&](std::size_t at) { return fmt::format("{:^{}}", columns[at].*part, columns[at].width); });
  };
  const auto add_rule = [&] {
    add_line(std::string(name_width, '-'),
             [&](std::size_t at) { return std::string(columns[at].width, '-'); });
  };
  const auto add_row = [&](std::string_view name, const classad::ad& row) {
    add_line(name, [&](std::size_t at) {
      return priority_cell(columns[at], evaluate(readers[at], row, nullptr, layout.now));
    });
  };

  add_heading(layout.hierarchical ? "Group" : "", &priority_column::above);
  add_heading(layout.hides_submitters ? (layout.hierarchical ? "Name" : "Group Name")
                                      : (layout.hierarchical ? "  User Name" : "User Name"),
              &priority_column::below);
  add_rule();
  double in_use = 0;
  double accumulated = 0;
  for (const classad::ad& row : rows) {
    if (is_group_row(row) || !layout.hides_submitters)
      add_row(priority_row_name(row, layout.hierarchical), row);
    if (is_group_row(row)) continue;
    in_use += row.real("WeightedResourcesUsed").value_or(0);
    accumulated += row.real("WeightedAccumulatedUsage").value_or(0);
  }
  add_rule();
  add_row(count, {{"WeightedResourcesUsed", in_use},
                  {"WeightedAccumulatedUsage", accumulated},
                  {"LastUsageTime", layout.active_since}});
  return text;
}

}  // namespace troupe::cli
