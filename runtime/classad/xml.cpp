#include <cmath>

#include "runtime/classad/forms.hpp"
#include "runtime/classad/internal/printer.hpp"
#include "runtime/classad/internal/times.hpp"

namespace troupe::classad {

namespace {

void append_xml_text(std::string& out, std::string_view text) {
  for (const char c : text) {
    out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string_view(&c, 1);
  }
}

void append_element(std::string& out, std::string_view tag, std::string_view text) {
  out.append("<").append(tag).append(">");
  append_xml_text(out, text);
  out.append("</").append(tag).append(">");
}

/// HTCondor's XML keeps the new syntax's escapes, so it is ASCII and has no control characters.
std::string with_escapes(std::string_view text) {
  std::string escaped;
  print_escaped(escaped, text, '\0');
  return escaped;
}

std::string xml_real(double real) {
  if (std::isnan(real)) return "NaN";
  if (std::isinf(real)) return real < 0 ? "-INF" : "INF";
  return to_string(expr(real));
}

void append_xml_ad(std::string& out, const ad& shown, std::size_t indent);

void append_xml_value(std::string& out, const expr& shown, std::size_t indent) {
  const value* literal = shown.literal();
  if (literal == nullptr) return append_element(out, "e", to_string(shown));
  switch (literal->type()) {
    case value_type::undefined:
      out += "<un/>";
      return;
    case value_type::error:
      out += "<er/>";
      return;
    case value_type::boolean:
      out += literal->is_true() ? R"(<b v="t"/>)" : R"(<b v="f"/>)";
      return;
    case value_type::integer:
      return append_element(out, "i", to_string(shown));
    case value_type::real:
      return append_element(out, "r", xml_real(*literal->as_real()));
    case value_type::absolute_time:
      return append_element(out, "at", time_text(*literal->as_absolute_time()));
    case value_type::relative_time:
      return append_element(out, "rt", time_text(*literal->as_relative_time()));
    case value_type::string:
      return append_element(out, "s", with_escapes(literal->text()));
    case value_type::list:
      out += "<l>";
      for (const auto& item : *literal->as_list()) append_xml_value(out, item, indent);
      out += "</l>";
      return;
    case value_type::ad:
      return append_xml_ad(out, *literal->as_ad(), indent);
  }
}

void append_xml_ad(std::string& out, const ad& shown, std::size_t indent) {
  const ad whole = shown.flattened();
  out += "<c>\n";
  for (const attribute* each : alphabetical(whole)) {
    out.append(indent + 4, ' ').append("<a n=\"");
    for (const char c : with_escapes(each->name.text())) {
      if (c == '"') {
        out += "&quot;";
      } else {
        append_xml_text(out, {&c, 1});
      }
    }
    out += "\">";
    append_xml_value(out, each->expr, indent + 4);
    out += "</a>\n";
  }
  out.append(indent, ' ').append("</c>");
}

}  // namespace

void append_xml(std::string& out, const ad& shown) {
  append_xml_ad(out, shown, 0);
  out += '\n';
}

}  // namespace troupe::classad
