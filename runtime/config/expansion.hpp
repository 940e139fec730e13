#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/config/macros.hpp"
#include "runtime/config/syntax.hpp"

namespace troupe::config {

/// One call of `expand`, with what it has spent of its limits. The macro functions call back into it.
class expansion {
public:
  expansion(macro_source& names, surroundings& outside) : names_(names), outside_(outside) {}

  void append(std::string& out, std::string_view text);
  std::string expanded(std::string_view text);

  /// The expanded value of the macro that a function's argument names, if it names one.
  std::optional<std::string> value_of(std::string_view written);

  /// The same, or else the argument itself, expanded.
  std::string operand(std::string_view written) { return resolve(written).text; }

  /// An operand that is about to be evaluated. Its cost is counted, and its use of chance noted.
  std::string formula(std::string_view written);

  /// Any number from 0 to `highest`.
  std::uint64_t draw(std::uint64_t highest);

  /// Counts work towards the limits.
  void spend(std::size_t references, std::size_t bytes);

  surroundings& outside() { return outside_; }

private:
  struct argument {
    std::string text;
    bool from_macro;
  };

  argument resolve(std::string_view written);

  /// Returns where in the text to go on.
  std::size_t append_plain(std::string& out, const reference& found);

  macro_source& names_;
  surroundings& outside_;
  int depth_ = 0;
  std::size_t references_ = 0;
  std::size_t bytes_ = 0;
};

/// Returns the result of `$FUNCTION(BODY)`.
using macro_function = std::string (*)(expansion& context, const reference& call);

/// Null if there is none. Letter case counts.
macro_function find_macro_function(std::string_view name);

}  // namespace troupe::config
