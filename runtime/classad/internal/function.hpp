#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include "runtime/classad/internal/evaluator.hpp"

namespace troupe::classad {

/// What a built-in function gets. Arguments are evaluated when it asks for them, and each time it does.
struct call {
  evaluator& machine;
  scope_id scope;
  std::span<const expr> arguments;

  std::size_t size() const { return arguments.size(); }
  value operator[](std::size_t index) const;

  /// The argument, or `otherwise` if it was left out.
  value optional(std::size_t index, const value& otherwise) const {
    return index < size() ? (*this)[index] : otherwise;
  }

  /// Evaluates an item of `list`.
  value item(const value& list, const expr& tree) const;

  /// What string() makes of a value: a string, or the same undefined or error.
  value as_text(const value& given) const;
};

struct function {
  static constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

  std::string_view spelling;
  /// A call with another number of arguments is `error`.
  std::size_t least_arguments;
  std::size_t most_arguments;
  value (*run)(const call&);
};

/// Null if there is none of that name.
const function* find_function(const name& wanted);

/// Each file in functions/ defines one of these.
std::span<const function> argument_functions();
std::span<const function> control_functions();
std::span<const function> list_functions();
std::span<const function> number_functions();
std::span<const function> pattern_functions();
std::span<const function> string_functions();
std::span<const function> string_list_functions();
std::span<const function> time_functions();

template <class... Values>
bool all_strings(const Values&... given) {
  return ((given.type() == value_type::string) && ...);
}

/// The result for arguments of the wrong type: error, unless one is undefined and none is an error.
template <class... Values>
value unfit(const Values&... given) {
  return (given.is_undefined() || ...) && !(given.is_error() || ...) ? value() : value::error();
}

/// What real() and int() make of a value. Empty for undefined, error, a list, an ad or text that is no
/// number.
std::optional<double> convert_to_real(const value& given);
std::optional<std::int64_t> convert_to_integer(const value& given);

enum class blanks : std::uint8_t { trimmed, kept };

/// The non-empty items between any of the `delimiters`.
std::vector<std::string_view> string_list_items(const call& args, std::string_view list,
                                                std::string_view delimiters, blanks around = blanks::trimmed);

}  // namespace troupe::classad
