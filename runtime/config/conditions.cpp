#include "runtime/config/conditions.hpp"

#include <fmt/format.h>

#include "runtime/config/numbers.hpp"
#include "runtime/config/syntax.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/version.hpp"

namespace troupe::config {

namespace {

/// How our version compares with `written`, in as many parts as that has.
std::optional<std::strong_ordering> compare_version(std::string_view written) {
  if (istarts_with(written, "v")) written.remove_prefix(1);
  const auto ours = split_list(condor_version, ".");
  const auto theirs = split_list(written, ".");
  if (theirs.size() < 2 || theirs.size() > ours.size()) return std::nullopt;
  auto order = std::strong_ordering::equal;
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    const auto part = to_integer(theirs[i]);
    if (!part) return std::nullopt;
    if (std::is_eq(order)) order = *to_integer(ours[i]) <=> *part;
  }
  return order;
}

std::optional<bool> version_holds(std::string_view test) {
  const auto relation = test.substr(0, test.find_first_not_of("<=>!"));
  const auto order = compare_version(trim(test.substr(relation.size())));
  if (!order) return std::nullopt;
  if (relation == "<") return std::is_lt(*order);
  if (relation == "<=") return std::is_lteq(*order);
  if (relation == ">") return std::is_gt(*order);
  if (relation == ">=") return std::is_gteq(*order);
  if (relation == "==" || relation == "=") return std::is_eq(*order);
  if (relation == "!=") return std::is_neq(*order);
  return std::nullopt;
}

std::optional<bool> is_defined(std::string_view subject, macro_source& names, const dialect& language) {
  if (subject.empty()) return false;
  if (istarts_with(subject, "use ")) {
    const auto [category, name] = cut_at(subject.substr(4), ':');
    return language.find_template && language.find_template(trim(category), trim(name.value_or("")));
  }
  if (!is_macro_name(subject)) return literal_truth(subject) ? std::optional(true) : std::nullopt;
  const auto value = names.find(subject);
  return value ? !value->empty() : literal_truth(subject).has_value();
}

}  // namespace

bool holds(std::string_view condition, macro_source& names, surroundings& outside, const dialect& language) {
  if (condition.empty()) throw input_error("the condition is missing");
  const std::string expanded = expand(condition, names, outside);
  std::string_view test = trim(expanded);
  const bool negated = test.starts_with('!');
  if (negated) test = trim(test.substr(1));

  std::optional<bool> result = test.empty() ? false : literal_truth(test);
  if (std::string_view rest = test; iequals(take_word(rest), "defined")) {
    result = is_defined(rest, names, language);
  } else if (constexpr std::string_view word = "version"; istarts_with(test, word)) {
    result = version_holds(trim(test.substr(word.size())));
  }
  if (!result) {
    throw input_error(fmt::format(
        "'{:.200}' is not a valid condition. Use true, false, a number, 'defined NAME' or 'version >= X.Y'; "
        "for an expression, put it in a macro and test $INT(MACRO)",
        test));
  }
  return *result != negated;
}

}  // namespace troupe::config
