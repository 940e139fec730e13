#include "runtime/submit/user_maps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/config/syntax.hpp"
#include "runtime/submit/transform_commands.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::submit {

namespace {

/// Removes a word from `text`, or what stands between two quotes or slashes there.
std::string take_map_field(std::string_view& text) {
  if (!text.starts_with('"') && !text.starts_with('/')) return std::string(config::take_word(text));
  const char mark = text.front();
  std::string field;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == mark) {
      text.remove_prefix(at + 1);
      return field;
    }
    if (text[at] == '\\' && at + 1 < text.size() && text[++at] != mark) field += '\\';
    field += text[at];
  }
  throw input_error(fmt::format("the closing {} is missing", mark));
}

/// The words of a comment must not become groups.
std::string take_up_to_comment(std::string_view& text) {
  const std::size_t end =
      text.starts_with('#') ? 0 : std::min({text.find(" #"), text.find("\t#"), text.size()});
  std::string taken(trim(text.substr(0, end)));
  text.remove_prefix(end);
  return taken;
}

}  // namespace

user_maps::user_maps(const config::settings& knobs) {
  constexpr std::string_view list = "SCHEDD_CLASSAD_USER_MAP_NAMES";
  for (const std::string& name : knobs.list(list)) {
    const std::string file_knob = "CLASSAD_USER_MAPFILE_" + name;
    const std::string data_knob = "CLASSAD_USER_MAPDATA_" + name;
    const std::optional<std::string> file = knobs.find(file_knob);
    std::optional<std::string> text = knobs.find(data_knob);
    try {
      if (file) text = read_file(*file);
    } catch (const std::exception& fault) {
      knobs.reject(file_knob, fault.what());
    }
    if (!text) knobs.reject(list, fmt::format("neither {} nor {} is defined", file_knob, data_knob));
    config::line_reader lines(std::move(*text), file.value_or(data_knob));
    while (const auto line = lines.next()) {
      try {
        add_line(name, *line);
      } catch (const input_error& fault) {
        config::fail_at(file ? lines.where() : knobs.definition_of(data_knob).value().where,
                        fmt::format("in '{:.200}': {}", *line, fault.what()));
      }
    }
  }
}

void user_maps::add_line(const std::string& name, std::string_view line) {
  const std::string_view submap = config::take_word(line);
  const bool is_pattern = line.starts_with('/');
  std::string key = take_map_field(line);
  const bool ignores_case = is_pattern && line.starts_with('i');
  line = trim(line.substr(ignores_case ? 1 : 0));
  std::string groups = line.starts_with('"') ? take_map_field(line) : take_up_to_comment(line);
  line = trim(line);
  if (submap.starts_with('@') || groups.empty() || !(line.empty() || line.starts_with('#')))
    throw input_error("expected * or a submap, a user or /pattern/, and groups");
  entries& map = maps_[submap == "*" ? name : fmt::format("{}.{}", name, submap)];
  if (is_pattern) {
    text_by_pattern(key, "", "");
    map.patterns.push_back({std::move(key), ignores_case ? "i" : "", std::move(groups)});
  } else {
    map.plain.try_emplace(std::move(key), plain_entry{std::move(groups), map.patterns.size()});
  }
}

std::optional<std::string> user_maps::groups_of(std::string_view map, std::string_view user) const {
  const auto found = maps_.find(map);
  if (found == maps_.end()) return std::nullopt;
  const auto& [plain, patterns] = found->second;
  const auto named = plain.find(user);
  const std::size_t tried = named == plain.end() ? patterns.size() : named->second.patterns_before;
  for (const pattern_entry& each : std::span(patterns).first(tried)) {
    if (auto groups = text_by_pattern(each.pattern, user, each.groups, each.options)) return groups;
  }
  return named == plain.end() ? std::nullopt : std::optional(named->second.groups);
}

}  // namespace troupe::submit
