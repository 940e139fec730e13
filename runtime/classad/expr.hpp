#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/classad/name.hpp"
#include "runtime/classad/value.hpp"

namespace troupe::classad {

/// An immutable expression; `undefined` by default. Copies share one tree, and any thread may use it.
class expr {
public:
  expr() = default;

  /// A literal, from a bool, integer, double, string or value. Text is a string here: `parse_expr` parses.
  template <std::convertible_to<value> Literal>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): no expr converts to a value.
  expr(Literal&& literal) : content_(std::forward<Literal>(literal)) {}

  /// The value, if this is a number, string, list, ad or other literal; otherwise null.
  const value* literal() const { return content_.type() <= value_type::ad ? &content_ : nullptr; }

  /// The same tree, parentheses included, with names in any letter case.
  friend bool operator==(const expr& a, const expr& b);

private:
  friend struct internals;

  /// A literal, or a tree under a type of its own.
  value content_;
};

enum class syntax : std::uint8_t {
  /// C's escapes in strings.
  new_style,
  /// Of submit files, configuration and `condor_q -long`: in a string a backslash escapes only a quote.
  old_style,
};

/// Throws input_error with the cause and the column.
expr parse_expr(std::string_view text, syntax style = syntax::new_style);

/// Text in the new syntax parses back to an equal expression. The old syntax cannot spell every string.
std::string to_string(const expr& shown, syntax style = syntax::new_style);
void append_expr(std::string& out, const expr& shown, syntax style = syntax::new_style);

/// The expression that is just `attribute`.
expr reference_to(const name& attribute);

/// The attribute, if the expression is just its unscoped name; otherwise null.
const name* as_reference(const expr& tree);

/// The attributes that an expression mentions, each once, in order of appearance.
struct references {
  std::vector<name> my;        ///< MY.x
  std::vector<name> target;    ///< TARGET.x
  std::vector<name> unscoped;  ///< x: the ad's own if it has one, or else the target's.
  /// It uses eval() on computed text, or MY or TARGET as a whole, and so may read any attribute.
  bool open_ended = false;
};
references references_of(const expr& tree);

/// Whether it uses none of time(), random(), CurrentTime and their like. Does not follow references.
bool is_stable(const expr& tree);

/// The operands of the outermost `&&`s, through any parentheses and without them.
std::vector<expr> clauses_of(const expr& tree);

/// Joins with `&&` (true if there are none) or `||` (false), with parentheses where they are needed.
expr all_of(std::span<const expr> clauses);
expr any_of(std::span<const expr> clauses);
expr both(const expr& a, const expr& b);
expr either(const expr& a, const expr& b);

}  // namespace troupe::classad
