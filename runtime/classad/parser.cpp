#include "runtime/classad/internal/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <unordered_map>

#include "runtime/classad/internal/times.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/system/text.hpp"

namespace troupe::classad {

namespace {

class parser {
public:
  parser(std::string_view text, dialect style, int most_levels)
      : lexer_(text, style), most_levels_(most_levels), next_(lexer_.next()) {}

  expr whole_expression() {
    expr tree = expression();
    if (next_.kind != token_kind::end) fail_expecting("an operator or the end");
    return tree;
  }

  std::vector<ad> whole_ads() {
    std::vector<ad> ads;
    const bool listed = accept('{');
    while (listed ? !accept('}') : next_.kind != token_kind::end) {
      expect('[');
      ads.push_back(rest_of_ad());
      accept(',');
    }
    if (next_.kind != token_kind::end) fail_expecting("the end");
    return ads;
  }

private:
  void advance() { next_ = lexer_.next(); }

  bool accept(char symbol) {
    if (next_.kind != token_kind::punctuation || next_.text.front() != symbol) return false;
    advance();
    return true;
  }

  void expect(char symbol) {
    if (!accept(symbol)) fail_expecting(fmt::format("'{}'", symbol));
  }

  name expect_name() {
    if (next_.kind != token_kind::identifier) fail_expecting("an attribute's name");
    name found = std::move(next_.identifier);
    advance();
    return found;
  }

  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    const auto found = next_.kind == token_kind::end
                           ? std::string("the end")
                           : fmt::format("'{}'", one_line(trim(next_.text.substr(0, 40))));
    lexer_.fail(next_.offset, fmt::format("expected {} but found {}", wanted, found));
  }

  void check_levels(int levels) const {
    if (levels <= most_levels_) return;
    lexer_.fail(next_.offset, fmt::format("the expression is nested more than {} levels deep", most_levels_));
  }

  /// Parses a part one level down. The way down guards this parser's stack, and the way up everyone else's.
  template <class Part>
  expr nested(Part part) {
    check_levels(depth_++);
    expr tree = part();
    --depth_;
    check_levels(height_of(tree));
    return tree;
  }

  expr expression() {
    return nested([this] { return conditional(); });
  }

  expr conditional() {
    expr first = binary(1);
    if (!accept('?')) return first;
    std::vector<expr> operands{std::move(first)};
    do {
      operands.push_back(expression());
      expect(':');
      operands.push_back(binary(1));
    } while (accept('?'));
    return make_node(node_kind::conditional, std::move(operands));
  }

  int next_precedence() const {
    return next_.kind == token_kind::operation ? info_of(next_.operation).precedence : 0;
  }

  expr binary(int loosest) {
    expr left = unary();
    while (next_precedence() >= loosest) {
      const int precedence = next_precedence();
      std::vector<expr> operands{std::move(left)};
      std::vector<op> operators;
      while (next_precedence() == precedence) {
        operators.push_back(next_.operation);
        advance();
        operands.push_back(nested([&] { return binary(precedence + 1); }));
      }
      left = make_node(node_kind::chain, std::move(operands), {}, std::move(operators));
    }
    return left;
  }

  expr unary() {
    const op sign = next_.operation;
    const bool is_prefix = sign == op::add || sign == op::subtract || info_of(sign).precedence == 0;
    if (next_.kind != token_kind::operation || !is_prefix) return fallback();
    advance();
    return make_node(node_kind::unary, {nested([this] { return unary(); })}, {}, {sign});
  }

  /// In HTCondor `?:` binds tighter than any other operator.
  expr fallback() {
    expr first = postfix();
    if (next_.kind != token_kind::fallback) return first;
    std::vector<expr> operands{std::move(first)};
    while (next_.kind == token_kind::fallback) {
      advance();
      operands.push_back(postfix());
    }
    return make_node(node_kind::fallback, std::move(operands));
  }

  expr postfix() {
    expr tree = primary();
    while (true) {
      if (accept('.')) {
        tree = make_node(node_kind::select, {tree}, expect_name());
      } else if (accept('[')) {
        tree = make_node(node_kind::subscript, {tree, expression()});
        expect(']');
      } else {
        return tree;
      }
      check_levels(height_of(tree));
    }
  }

  expr primary() {
    if (next_.kind == token_kind::literal) {
      expr literal = std::move(next_.literal);
      advance();
      return literal;
    }
    if (next_.kind == token_kind::identifier) {
      const auto offset = next_.offset;
      const name word = expect_name();
      return accept('(') ? rest_of_call(word, offset) : reference_to(word);
    }
    if (accept('.')) return make_node(node_kind::root_reference, {}, expect_name());
    if (accept('{')) return value(items_until('}'));
    if (accept('[')) return value(rest_of_ad());
    if (!accept('(')) fail_expecting("a value");
    expr inner = expression();
    expect(')');
    return make_node(node_kind::group, {inner});
  }

  std::vector<expr> items_until(char closer) {
    std::vector<expr> items;
    while (!accept(closer)) {
      items.push_back(expression());
      if (accept(',') || (closer == ')' && accept(';'))) continue;
      if (!accept(closer)) fail_expecting(fmt::format("',' or '{}'", closer));
      break;
    }
    return items;
  }

  ad rest_of_ad() {
    std::vector<attribute> attributes;
    while (!accept(']')) {
      if (accept(';')) continue;
      name key = expect_name();
      expect('=');
      attributes.push_back({std::move(key), expression()});
      if (accept(']')) break;
      if (!accept(';')) fail_expecting("';' or ']'");
    }
    return ad(std::move(attributes));
  }

  expr rest_of_call(const name& callee, std::size_t offset) {
    auto arguments = items_until(')');
    const value* only = arguments.size() == 1 ? arguments.front().literal() : nullptr;
    if (only != nullptr && only->type() == value_type::string) {
      if (auto literal = spelled_literal(callee.text(), only->text(), offset)) return std::move(*literal);
    }
    if (auto literal = unspellable_time(callee.text(), arguments)) return std::move(*literal);
    return make_node(node_kind::call, std::move(arguments), callee);
  }

  /// A time that no text spells is printed with numbers, and must come back as the literal that it was.
  static std::optional<value> unspellable_time(std::string_view callee, const std::vector<expr>& arguments) {
    const auto all_are = [&](value_type wanted) {
      return std::ranges::all_of(arguments, [wanted](const expr& each) {
        return each.literal() && each.literal()->type() == wanted;
      });
    };
    if (callee == "relTime" && arguments.size() == 1 && all_are(value_type::real)) {
      const double seconds = *arguments[0].literal()->as_real();
      if (!std::isfinite(seconds)) return value(relative_time{seconds});
    }
    if (callee != "absTime" || arguments.size() != 2 || !all_are(value_type::integer)) return std::nullopt;
    const std::int64_t offset = *arguments[1].literal()->as_integer();
    const absolute_time time{*arguments[0].literal()->as_integer(), static_cast<std::int32_t>(offset)};
    return time.offset != offset || has_exact_text(time) ? std::nullopt : std::optional(value(time));
  }

  /// Times, infinities and NaN are literals that are written as calls.
  std::optional<value> spelled_literal(std::string_view callee, std::string_view text,
                                       std::size_t offset) const {
    if (iequals(callee, "absTime")) {
      if (const auto time = parse_absolute_time(text)) return value(*time);
      lexer_.fail(offset, "expected a date such as \"2024-02-29T12:00:00Z\" in the absTime");
    }
    if (iequals(callee, "relTime")) {
      if (const auto time = parse_relative_time(text)) return value(*time);
      lexer_.fail(offset, "expected a duration such as \"1+02:03:04\" in the relTime");
    }
    if (callee == "real" && (text == "INF" || text == "-INF" || text == "NaN")) {
      return std::strtod(std::string(text).c_str(), nullptr);
    }
    return std::nullopt;
  }

  lexer lexer_;
  int most_levels_;
  int depth_ = 0;
  token next_;
};

}  // namespace

expr parse_text(std::string_view text, dialect style, int most_levels) {
  return parser(text, style, most_levels).whole_expression();
}

expr parse_expr(std::string_view text, syntax style) {
  return parse_text(text, style == syntax::old_style ? dialect::old_style : dialect::new_style, max_nesting);
}

expr parse_exact(std::string_view text) {
  // Looser than for users: a stored record must open even if the program wrapped what a user gave it.
  constexpr int most_levels = 2 * max_nesting;
  constexpr std::size_t most_remembered = 256;
  constexpr std::size_t longest_remembered = 4096;
  if (text.size() > longest_remembered) return parse_text(text, dialect::exact, most_levels);

  thread_local std::unordered_map<std::string, expr> recent;
  std::string key(text);
  if (const auto found = recent.find(key); found != recent.end()) return found->second;
  if (recent.size() == most_remembered) recent.clear();
  return recent.emplace(std::move(key), parse_text(text, dialect::exact, most_levels)).first->second;
}

std::vector<ad> parse_new_ads(std::string_view text) {
  return parser(text, dialect::new_style, max_nesting).whole_ads();
}

}  // namespace troupe::classad
