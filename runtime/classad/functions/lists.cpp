#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/operators.hpp"

namespace troupe::classad {

namespace {

value size_of(const call& args) {
  const value given = args[0];
  if (const auto* items = given.as_list()) return items->size();
  if (const ad* nested = given.as_ad()) return nested->flattened().size();
  return all_strings(given) ? value(given.text().size()) : unfit(given);
}

template <op Test>
value is_member(const call& args) {
  const value wanted = args[0];
  const value list = args[1];
  if (list.is_undefined() || (Test == op::equal && wanted.is_undefined())) return {};
  if (list.as_list() == nullptr || wanted.type() >= value_type::list) return value::error();
  if (Test == op::equal && wanted.is_error()) return value::error();
  for (const auto& item : *list.as_list()) {
    if (apply_binary(Test, args.item(list, item), wanted).is_true()) return true;
  }
  return false;
}

struct folded_numbers {
  value result;
  std::size_t count = 0;
};

/// Combines a list's numbers from the left, past any that are undefined. Anything else makes it an error.
folded_numbers fold_numbers(const call& args, const value& of_none,
                            value (*combine)(const value&, const value&)) {
  const value list = args[0];
  if (list.as_list() == nullptr) return {unfit(list)};
  folded_numbers total{of_none};
  for (const auto& item : *list.as_list()) {
    const value number = args.item(list, item);
    if (number.is_undefined()) continue;
    if (!is_number(number)) return {value::error()};
    total.result = total.count++ == 0 ? number : combine(total.result, number);
  }
  return total;
}

value added(const value& a, const value& b) {
  return apply_binary(op::add, a, b);
}

/// The better of two numbers, in the wider of their types.
template <op Better>
value better_of(const value& a, const value& b) {
  const value& best = apply_binary(Better, b, a).is_true() ? b : a;
  if (a.type() == value_type::real || b.type() == value_type::real) return *best.as_real();
  return *best.as_integer();
}

value list_sum(const call& args) {
  return fold_numbers(args, 0, added).result;
}

value list_average(const call& args) {
  const auto [sum, count] = fold_numbers(args, 0, added);
  return count == 0 ? sum : apply_binary(op::divide, sum, static_cast<double>(count));
}

template <op Better>
value list_extreme(const call& args) {
  return fold_numbers(args, value(), better_of<Better>).result;
}

std::optional<op> comparison_named(std::string_view text) {
  if (text == "is") return op::is;
  if (text == "isnt") return op::isnt;
  for (const op each : {op::equal, op::not_equal, op::less, op::less_equal, op::greater, op::greater_equal}) {
    if (text == info_of(each).text) return each;
  }
  return std::nullopt;
}

template <bool All>
value compare_items(const call& args) {
  const value spelling = args[0];
  const auto test = comparison_named(spelling.text());
  if (!test) return unfit(spelling);
  const value list = args[1];
  if (list.as_list() == nullptr) return unfit(list);
  const value other = args[2];
  for (const auto& item : *list.as_list()) {
    const value outcome = apply_binary(*test, args.item(list, item), other);
    if (outcome.is_error()) return value::error();
    // HTCondor stops at an undefined comparison in anyCompare too.
    if (outcome.is_undefined()) return false;
    if (outcome.is_true() != All) return !All;
  }
  return All;
}

}  // namespace

std::span<const function> list_functions() {
  static constexpr function table[] = {
      {"size", 1, 1, size_of},
      {"member", 2, 2, is_member<op::equal>},
      {"identicalMember", 2, 2, is_member<op::is>},
      {"sum", 1, 1, list_sum},
      {"avg", 1, 1, list_average},
      {"min", 1, 1, list_extreme<op::less>},
      {"max", 1, 1, list_extreme<op::greater>},
      {"anyCompare", 3, 3, compare_items<false>},
      {"allCompare", 3, 3, compare_items<true>},
  };
  return table;
}

}  // namespace troupe::classad
