#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/classad/internal/json_marks.hpp"
#include "runtime/classad/internal/printer.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::classad {

namespace {

/// By table 3-7 of the Unicode standard: no overlong form, no surrogate, nothing past U+10FFFF.
bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) continue;
    if (lead < 0xC2 || lead > 0xF4) return false;
    int lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    int highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int following = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3; following > 0; --following) {
      if (at == text.size()) return false;
      const auto next = static_cast<unsigned char>(text[at++]);
      if (next < lowest || next > highest) return false;
      lowest = 0x80;
      highest = 0xBF;
    }
  }
  return true;
}

class json_writer {
public:
  json_writer(std::string& out, json_layout layout) : out_(out), indented_(layout == json_layout::indented) {}

  void write_ad(const ad& shown) {
    open('{');
    if (indented_) {
      const ad whole = shown.flattened();
      for (const attribute* each : alphabetical(whole)) write_attribute(*each);
    } else {
      for (const ad* level = &shown; level != nullptr; level = level->parent().get()) {
        for (const auto& each : *level) {
          if (level == &shown || shown.find(each.name) == &each.expr) write_attribute(each);
        }
      }
    }
    close('}');
  }

  void write(const expr& shown) {
    const value* literal = shown.literal();
    if (literal == nullptr || !write_native(*literal)) write_as_expr(shown);
  }

private:
  bool write_native(const value& shown) {
    switch (shown.type()) {
      case value_type::undefined:
        out_ += "null";
        return true;
      case value_type::boolean:
        out_ += shown.is_true() ? "true" : "false";
        return true;
      case value_type::integer:
        out_ += fmt::format_int(*shown.as_integer()).c_str();
        return true;
      case value_type::real:
        if (!std::isfinite(*shown.as_real())) return false;
        print_short_real(out_, *shown.as_real());
        return true;
      case value_type::string:
        if (is_json_expr(shown.text()) || !is_utf8(shown.text())) return false;
        out_ += '"';
        write_escaped(shown.text());
        out_ += '"';
        return true;
      case value_type::list:
        write_list(*shown.as_list());
        return true;
      case value_type::ad:
        if (!has_utf8_names(*shown.as_ad())) return false;
        write_ad(*shown.as_ad());
        return true;
      default:
        return false;
    }
  }

  static bool has_utf8_names(const ad& shown) {
    return std::all_of(shown.begin(), shown.end(),
                       [](const attribute& each) { return is_utf8(each.name.text()); });
  }

  void write_as_expr(const expr& shown) {
    out_ += R"("\/Expr()";
    write_escaped(to_string(shown));
    out_ += R"()\/")";
  }

  void write_list(const std::vector<expr>& items) {
    open('[');
    for (const auto& item : items) {
      begin_item();
      write(item);
    }
    close(']');
  }

  void write_attribute(const attribute& shown) {
    begin_item();
    out_ += '"';
    if (const auto& key = shown.name.text(); is_utf8(key)) {
      write_escaped(key);
    } else {
      // JSON has no way to say such a key, and one bad name must not spoil a whole reply.
      std::string spelled_out;
      print_escaped(spelled_out, key, '\0');
      write_escaped(spelled_out);
    }
    out_ += indented_ ? "\": " : "\":";
    write(shown.expr);
  }

  void write_escaped(std::string_view text) {
    std::size_t plain_from = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const auto c = static_cast<unsigned char>(text[at]);
      if (c >= ' ' && c != '"' && c != '\\') continue;
      out_.append(text.substr(plain_from, at - plain_from));
      plain_from = at + 1;
      const auto letter = std::string_view("\"\\\b\f\n\r\t").find(text[at]);
      out_ += '\\';
      if (letter != std::string_view::npos) {
        out_ += "\"\\bfnrt"[letter];
      } else {
        out_ += fmt::format("u{:04X}", c);
      }
    }
    out_.append(text.substr(plain_from));
  }

  void open(char bracket) {
    out_ += bracket;
    ++depth_;
  }

  void begin_item() {
    if (out_.back() != '{' && out_.back() != '[') out_ += ',';
    break_line();
  }

  void close(char bracket) {
    --depth_;
    break_line();
    out_ += bracket;
  }

  void break_line() {
    if (indented_) out_.append("\n").append(2 * depth_, ' ');
  }

  std::string& out_;
  bool indented_;
  std::size_t depth_ = 0;
};

}  // namespace

void append_json(std::string& out, const ad& shown, json_layout layout) {
  json_writer(out, layout).write_ad(shown);
}

void append_json(std::string& out, const ad& shown, std::span<const name> projection, json_layout layout) {
  append_json(out, shown.projected(projection), layout);
}

std::string to_json(const ad& shown, json_layout layout) {
  std::string text;
  append_json(text, shown, layout);
  return text;
}

void append_json_value(std::string& out, const expr& shown) {
  json_writer(out, json_layout::compact).write(shown);
}

}  // namespace troupe::classad
