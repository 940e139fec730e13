#include "store/mirror/copy_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/classad/json.hpp"

namespace troupe::store {
namespace {

/// An index takes no long text.
constexpr std::size_t most_name_bytes = 500;
constexpr std::size_t most_reason_bytes = 10'000;
constexpr std::int64_t end_of_year_9999 = 253'402'300'799;
constexpr std::string_view json_nul = "\\u0000";

/// jsonb cannot hold a NUL, so a value with one goes as an expression, which spells it \000.
void append_jsonb_value(std::string& json, const classad::expr& content) {
  const std::size_t start = json.size();
  classad::append_json_value(json, content);
  if (json.find(json_nul, start) == std::string::npos) return;
  json.resize(start);
  std::string quoted;
  classad::append_json_value(quoted, to_string(content));
  json.append(R"("/Expr()").append(quoted, 1, quoted.size() - 2).append(R"()/")");
}

/// The text itself if PostgreSQL can hold it, or else its ClassAd literal without the quotes.
std::string storable(std::string_view text, std::size_t most_bytes) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  text = text.substr(0, most_bytes);
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string json;
  append_jsonb_value(json, text);
  if (!json.starts_with(R"("\/Expr()") && !json.starts_with(R"("/Expr()")) return std::string(text);
  const std::string literal = to_string(classad::value(text));
  return literal.substr(1, literal.size() - 2);
}

void append_member(std::string& json, const classad::name& key, const classad::expr& content) {
  if (classad::is_identifier(key.text())) {
    json.append(1, '"').append(key.text()).append(1, '"');
  } else {
    append_jsonb_value(json, storable(key.text(), most_name_bytes));
  }
  json += ':';
  append_jsonb_value(json, content);
  json += ',';
}

/// Names match in any letter case, but jsonb's keys do not.
const classad::name& as_spelled_in(const classad::ad& cluster, const classad::name& key) {
  const auto own = cluster.own();
  const auto found = std::ranges::lower_bound(own, key, std::less<>(), &classad::attribute::name);
  return found != own.end() && found->name == key ? found->name : key;
}

std::string smallest_members(const classad::ad& ad, const classad::ad& cluster) {
  std::vector<std::string> members;
  members.reserve(ad.size());
  for (const auto& [key, content] : ad)
    append_member(members.emplace_back(), as_spelled_in(cluster, key), content);
  std::ranges::stable_sort(members, {}, &std::string::size);
  std::string json = R"({"MirrorTruncated":true,)";
  for (const std::string& member : members) {
    if (json.size() + member.size() <= most_mirrored_ad_bytes) json += member;
  }
  return json;
}

std::string own_jsonb(const classad::ad& ad, const classad::ad& cluster) {
  if (ad.empty()) return "{}";
  std::string json = "{";
  for (const auto& [key, content] : ad) append_member(json, as_spelled_in(cluster, key), content);
  if (json.size() > most_mirrored_ad_bytes) json = smallest_members(ad, cluster);
  json.back() = '}';
  return json;
}

void append_field(std::string& lines, std::string_view text) {
  for (const char c : text) {
    if (c == '\\' || c == '\t' || c == '\n' || c == '\r') lines += '\\';
    lines += c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
  lines += '\t';
}

template <std::integral Number>
void append_field(std::string& lines, Number number) {
  lines.append(fmt::format_int(number).c_str()).append(1, '\t');
}

template <class Number>
void append_field(std::string& lines, const std::optional<Number>& number) {
  if (number) return append_field(lines, *number);
  lines += "\\N\t";
}

template <class... Field>
void append_line(std::string& lines, const Field&... fields) {
  (append_field(lines, fields), ...);
  lines.back() = '\n';
}

/// Users can set most attributes to anything.
std::optional<std::int64_t> integer_within(const classad::ad& ad, const classad::name& key,
                                           std::int64_t least, std::int64_t most) {
  const classad::expr* found = ad.find(key);
  const auto number =
      found != nullptr && found->literal() != nullptr ? found->literal()->as_integer() : std::nullopt;
  return number >= least && number <= most ? number : std::nullopt;
}

/// AccountingGroup reads GROUP.USER, and either half may have dots of its own.
std::string group_of(const classad::ad& ad) {
  static const classad::name account_name{"AccountingGroup"};
  static const classad::name group_name{"AcctGroup"};
  const std::string account = ad.string(account_name).value_or("");
  std::string group = ad.string(group_name).value_or("");
  if (account == group || account.starts_with(group + '.')) return group;
  const std::size_t dot = account.rfind('.');
  return dot == std::string::npos ? "" : account.substr(0, dot);
}

}  // namespace

std::string cluster_lines(const mirror_page& page) {
  std::string lines;
  for (const auto& [serial, ad] : page.clusters) append_line(lines, serial, own_jsonb(ad, ad));
  return lines;
}

std::string job_lines(const mirror_page& page, const std::vector<mirror_row>& rows) {
  static const classad::name cluster_id{"ClusterId"}, status{"JobStatus"}, owner{"Owner"}, submitted{"QDate"},
      started{"JobCurrentStartExecutingDate"}, entered{"EnteredCurrentStatus"}, exit_code{"ExitCode"};
  constexpr int most = std::numeric_limits<int>::max();
  std::string lines;
  for (const mirror_row& row : rows) {
    const auto time = [&](const classad::name& key) {
      return integer_within(row.ad, key, 1, end_of_year_9999);
    };
    const auto number = [&](const classad::name& key) { return integer_within(row.ad, key, -most, most); };
    append_line(lines, row.key.serial, row.key.proc, number(cluster_id).value_or(0),
                number(status).value_or(0), storable(row.ad.evaluate(owner).text(), most_name_bytes),
                storable(group_of(row.ad), most_name_bytes), time(submitted).value_or(0), time(started),
                time(entered).value_or(0), number(exit_code), row.number, int{row.unsettled},
                own_jsonb(row.ad, page.clusters.at(row.key.serial)));
  }
  return lines;
}

std::string key_lines(const std::vector<row_key>& keys) {
  std::string lines;
  for (const row_key& key : keys) append_line(lines, key.serial, key.proc);
  return lines;
}

std::string event_lines(const std::vector<run_event>& events) {
  std::string lines;
  for (const run_event& event : events) {
    append_line(lines, event.seq, event.time, event.serial, event.job.proc, event.job.cluster,
                storable(event.owner, most_name_bytes), event.kind, storable(event.machine, most_name_bytes),
                event.cpus, event.exit_code, event.exit_signal, storable(event.reason, most_reason_bytes));
  }
  return lines;
}

}  // namespace troupe::store
