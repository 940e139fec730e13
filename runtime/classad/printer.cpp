#include "runtime/classad/internal/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/classad/forms.hpp"
#include "runtime/classad/internal/lexer.hpp"
#include "runtime/classad/internal/times.hpp"
#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

/// Prints with `precision`, or with one digit more if that is needed and wanted to read the same real back.
void print_digits(std::string& out, double real, std::chars_format format, int precision, bool exact) {
  std::array<char, 40> text{};
  char* end = std::to_chars(text.begin(), text.end(), real, format, precision).ptr;
  double read_back = 0;
  std::from_chars(text.data(), end, read_back);
  if (exact && read_back != real)
    end = std::to_chars(text.begin(), text.end(), real, format, precision + 1).ptr;
  std::replace(text.data(), end, 'e', 'E');
  out.append(text.data(), end);
}

class printer {
public:
  printer(std::string& out, notation style) : out_(out), style_(style) {}

  void print(const expr& shown) {
    if (const node* top = node_of(shown)) return print_node(*top);
    print_literal(*shown.literal());
  }

  void print_word(const name& word) {
    if (needs_quotes(word.text())) return print_quoted(word.text(), '\'');
    out_ += word.text();
  }

private:
  void print_node(const node& top) {
    const auto& operands = top.operands;
    switch (top.kind) {
      case node_kind::select:
        print(operands[0]);
        // "1.x" would begin a real.
        if (operands[0].literal() != nullptr && is_digit(out_.back())) out_ += ' ';
        [[fallthrough]];
      case node_kind::root_reference:
        out_ += '.';
        [[fallthrough]];
      case node_kind::reference:
        return print_word(top.label);
      case node_kind::subscript:
        print(operands[0]);
        return print_items("[", std::span(operands).subspan(1), "", "]");
      case node_kind::group:
        return print_items("(", operands, "", ")");
      case node_kind::unary:
        return print_unary(top);
      case node_kind::chain:
      case node_kind::conditional:
        return print_joined(top);
      case node_kind::fallback:
        return print_items("", operands, " ?: ", "");
      case node_kind::call:
        print_word(top.label);
        return print_items("(", operands, ",", ")");
    }
  }

  void print_unary(const node& top) {
    out_ += ' ';
    out_ += info_of(top.operators[0]).text;
    const auto start = out_.size();
    print(top.operands[0]);
    // Without a blank the sign would become part of the number.
    const bool joins_number = top.operators[0] == op::subtract && is_digit(out_[start]);
    if (joins_number && style_ != notation::display) out_.insert(start, 1, ' ');
  }

  void print_joined(const node& top) {
    print(top.operands[0]);
    for (std::size_t i = 1; i < top.operands.size(); ++i) {
      out_ += ' ';
      out_ += top.kind == node_kind::chain ? text_of(top.operators[i - 1]) : i % 2 == 1 ? "?" : ":";
      out_ += ' ';
      print(top.operands[i]);
    }
  }

  std::string_view text_of(op which) const {
    if (style_ != notation::old_style && which == op::is) return "is";
    if (style_ != notation::old_style && which == op::isnt) return "isnt";
    return info_of(which).text;
  }

  void print_items(std::string_view opener, std::span<const expr> items, std::string_view separator,
                   std::string_view closer) {
    out_ += opener;
    for (const auto& item : items) {
      if (&item != items.data()) out_ += separator;
      print(item);
    }
    out_ += closer;
  }

  void print_literal(const value& shown) {
    switch (shown.type()) {
      case value_type::undefined:
        out_ += "undefined";
        return;
      case value_type::error:
        out_ += "error";
        return;
      case value_type::boolean:
        out_ += shown.is_true() ? "true" : "false";
        return;
      case value_type::integer:
        out_ += fmt::format_int(*shown.as_integer()).c_str();
        return;
      case value_type::real:
        return print_real(*shown.as_real());
      case value_type::absolute_time:
        return print_time(*shown.as_absolute_time());
      case value_type::relative_time:
        return print_time(*shown.as_relative_time());
      case value_type::string:
        return print_quoted(shown.text(), '"');
      case value_type::list:
        return print_items("{ ", *shown.as_list(), ",", " }");
      case value_type::ad:
        return print_ad(shown.as_ad()->flattened());
    }
  }

  void print_real(double real) {
    if (std::isnan(real)) {
      out_ += R"(real("NaN"))";
    } else if (std::isinf(real)) {
      out_ += real < 0 ? R"(real("-INF"))" : R"(real("INF"))";
    } else if (real == 0 || style_ == notation::old_style) {
      print_short_real(out_, real);
    } else {
      print_digits(out_, real, std::chars_format::scientific, 15, style_ == notation::exact);
    }
  }

  void print_time(absolute_time time) {
    if (style_ == notation::display || has_exact_text(time)) {
      out_ += fmt::format(R"(absTime("{}"))", time_text(time));
    } else {
      out_ += fmt::format("absTime({},{})", time.seconds, time.offset);
    }
  }

  void print_time(relative_time time) {
    if (style_ != notation::display && !std::isfinite(time.seconds)) {
      out_ += "relTime(";
      print_real(time.seconds);
      out_ += ')';
      return;
    }
    auto text = time_text(time);
    const auto read_back = parse_relative_time(text);
    if (style_ != notation::display && (!read_back || read_back->seconds != time.seconds)) {
      std::array<char, 400> digits{};  // Room for any double without an exponent.
      text.assign(digits.data(),
                  std::to_chars(digits.begin(), digits.end(), time.seconds, std::chars_format::fixed).ptr);
    }
    out_ += fmt::format(R"(relTime("{}"))", text);
  }

  void print_quoted(std::string_view text, char quote) {
    out_ += quote;
    if (style_ == notation::old_style) {
      for (const char c : text) {
        // The old syntax has no escape for a line break, but a raw one would start a new attribute.
        if (c == quote || c == '\n') out_ += '\\';
        out_ += c == '\n' ? 'n' : c;
      }
    } else {
      print_escaped(out_, text, quote);
    }
    out_ += quote;
  }

  void print_ad(const ad& shown) {
    // HTCondor puts shorter names first.
    auto attributes = alphabetical(shown);
    std::stable_sort(attributes.begin(), attributes.end(), [](const attribute* a, const attribute* b) {
      return a->name.text().size() < b->name.text().size();
    });
    out_ += "[ ";
    for (const attribute* each : attributes) {
      if (each != attributes.front()) out_ += "; ";
      print_word(each->name);
      out_ += " = ";
      print(each->expr);
    }
    out_ += " ]";
  }

  std::string& out_;
  notation style_;
};

}  // namespace

void print_expr(std::string& out, const expr& shown, notation style) {
  printer(out, style).print(shown);
}

void print_name(std::string& out, const name& shown, notation style) {
  printer(out, style).print_word(shown);
}

void print_short_real(std::string& out, double real) {
  const auto start = out.size();
  print_digits(out, real, std::chars_format::general, 16, /*exact=*/true);
  if (out.find_first_of(".E", start) == std::string::npos) out += ".0";
}

void print_escaped(std::string& out, std::string_view text, char quote) {
  for (const char c : text) {
    if (c >= ' ' && c <= '~') {
      if (c == quote || c == '\\') out += '\\';
      out += c;
    } else if (c >= '\a' && c <= '\r') {
      out += '\\';
      out += "abtnvfr"[c - '\a'];
    } else {
      out += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
  }
}

std::vector<const attribute*> alphabetical(const ad& shown) {
  std::vector<const attribute*> attributes;
  attributes.reserve(shown.size());
  for (const auto& each : shown) attributes.push_back(&each);
  std::sort(attributes.begin(), attributes.end(),
            [](const attribute* a, const attribute* b) { return iless()(a->name.text(), b->name.text()); });
  return attributes;
}

void append_expr(std::string& out, const expr& shown, syntax style) {
  print_expr(out, shown, style == syntax::old_style ? notation::old_style : notation::exact);
}

std::string to_string(const expr& shown, syntax style) {
  std::string text;
  append_expr(text, shown, style);
  return text;
}

std::string to_string(const value& shown) {
  std::string text;
  print_expr(text, shown, notation::display);
  return text;
}

std::string to_string(const ad& shown) {
  return to_string(expr(value(shown)));
}

}  // namespace troupe::classad
