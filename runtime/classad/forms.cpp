#include "runtime/classad/forms.hpp"

#include <fmt/format.h>

#include "runtime/classad/internal/parser.hpp"
#include "runtime/classad/internal/printer.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

void append_long_line(std::string& out, const attribute& shown) {
  print_name(out, shown.name, notation::old_style);
  out += " = ";
  print_expr(out, shown.expr, notation::old_style);
  out += '\n';
}

attribute parse_long_line(std::string_view line) {
  // A name in quotes may hold anything.
  const auto name_end = trim(line).starts_with('\'') ? line.find("' =") : 0;
  const auto equals = line.find('=', name_end != std::string_view::npos ? name_end : 0);
  const auto key = trim(line.substr(0, equals));
  if (equals == std::string_view::npos || !(is_identifier(key) || key.starts_with('\''))) {
    throw input_error(
        fmt::format("expected 'Name = value' but found '{}'", one_line(trim(line).substr(0, 60))));
  }
  // Blanks in the name's place keep the columns in messages true.
  const auto content =
      parse_expr(std::string(equals + 1, ' ').append(line.substr(equals + 1)), syntax::old_style);
  if (is_identifier(key)) return {key, content};
  const expr quoted = parse_expr(key, syntax::old_style);
  if (as_reference(quoted) == nullptr) throw input_error(fmt::format("{} is not a name", one_line(key)));
  return {*as_reference(quoted), content};
}

std::vector<ad> parse_long_ads(std::string_view text, std::string_view file) {
  std::vector<ad> ads;
  std::vector<attribute> attributes;
  const auto finish_ad = [&] {
    if (!attributes.empty()) ads.emplace_back(std::exchange(attributes, {}));
  };
  const char line_end = text.find('\n') == std::string_view::npos && text.ends_with('\r') ? '\r' : '\n';
  for (int number = 1; !text.empty(); ++number) {
    const auto line = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const auto content = trim(line);
    try {
      // condor_history's files put a line of stars between ads.
      if (content.empty() || content.starts_with("***")) {
        finish_ad();
      } else if (!content.starts_with('#')) {
        attributes.push_back(parse_long_line(line));
      }
    } catch (const input_error& fault) {
      throw input_error(file, number, fault.what());
    }
  }
  finish_ad();
  return ads;
}

std::vector<ad> parse_json_ads(std::string_view text) {
  const value document = parse_json(text);
  if (const ad* only = document.as_ad()) return {*only};
  return nested_ads(ad{{"ads", document}}, "ads");
}

/// JSON has objects in braces and lists in brackets; the new form has them the other way round.
bool looks_like_json(std::string_view text) {
  const auto second = trim(text.substr(1));
  if (text.front() == '{') return second.starts_with('"') || second.starts_with('}');
  return text.front() == '[' && second.starts_with('{');
}

}  // namespace

void append_long(std::string& out, const ad& shown, order sorted) {
  const ad whole = shown.flattened();
  if (sorted == order::alphabetical) {
    for (const attribute* each : alphabetical(whole)) append_long_line(out, *each);
  } else {
    for (const auto& each : whole) append_long_line(out, each);
  }
}

std::string to_long(const ad& shown) {
  std::string text;
  append_long(text, shown);
  return text;
}

void append_new(std::string& out, const ad& shown) {
  out += to_string(shown);
  out += '\n';
}

std::vector<ad> parse_ads(std::string_view text, std::string_view file) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw input_error(file, 1, "the file is in UTF-16; save it as UTF-8");
  }
  const auto content = trim(text);
  if (content.empty()) return {};
  if (std::string_view("[{/").find(content.front()) == std::string_view::npos)
    return parse_long_ads(text, file);
  try {
    return looks_like_json(content) ? parse_json_ads(text) : parse_new_ads(text);
  } catch (const syntax_error& fault) {
    throw input_error(file, fault.line(), fault.what());
  } catch (const input_error& fault) {
    throw input_error(fmt::format("{}: {}", file, fault.what()));
  }
}

ad parse_ad(std::string_view text, std::string_view file) {
  auto ads = parse_ads(text, file);
  if (ads.size() > 1) throw input_error(fmt::format("{}: expected one ad but found {}", file, ads.size()));
  return ads.empty() ? ad() : std::move(ads.front());
}

}  // namespace troupe::classad
