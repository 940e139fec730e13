#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/lexer.hpp"
#include "runtime/system/text.hpp"

// Functions on lists that are written as one string, such as "a, b, c".
namespace troupe::classad {

namespace {

constexpr std::string_view usual_delimiters = ", ";
constexpr std::string_view membership_delimiters = ", \t\r\n";

value string_list_size(const call& args) {
  const value list = args[0];
  const value delimiters = args.optional(1, usual_delimiters);
  if (!all_strings(list, delimiters)) return value::error();
  return string_list_items(args, list.text(), delimiters.text()).size();
}

enum class summary : std::uint8_t { sum, average, least, greatest };

template <summary Kind>
value summarise(const call& args) {
  const value list = args[0];
  const value delimiters = args.optional(1, usual_delimiters);
  if (!all_strings(list, delimiters)) return value::error();
  std::vector<double> numbers;
  bool all_whole = true;
  for (const auto item : string_list_items(args, list.text(), delimiters.text())) {
    const auto number = convert_to_real(item);
    if (!number) return value::error();
    numbers.push_back(*number);
    all_whole = all_whole && item.find_first_not_of("+-0123456789") == std::string_view::npos;
  }
  if (numbers.empty()) return Kind == summary::sum || Kind == summary::average ? value(0.0) : value();
  double result = std::accumulate(numbers.begin(), numbers.end(), 0.0);
  if (Kind == summary::average) result /= static_cast<double>(numbers.size());
  if (Kind == summary::least) result = *std::min_element(numbers.begin(), numbers.end());
  if (Kind == summary::greatest) result = *std::max_element(numbers.begin(), numbers.end());
  return all_whole ? value(value(result).as_integer().value_or(0)) : value(result);
}

/// The arguments of the tests of membership, in which one undefined string counts as empty.
struct membership {
  explicit membership(const call& args)
      : wanted(args[0]), list(args[1]), delimiters(args.optional(2, value())) {
    if (delimiters.is_undefined()) delimiters = membership_delimiters;
  }

  std::optional<value> refusal() const {
    const auto fits = [](const value& given) { return given.is_undefined() || all_strings(given); };
    if (!fits(wanted) || !fits(list) || !fits(delimiters)) return value::error();
    if (wanted.is_undefined() && list.is_undefined()) return value();
    return std::nullopt;
  }

  value wanted;
  value list;
  value delimiters;
};

template <bool AnyCase>
value string_list_member(const call& args) {
  const membership given(args);
  if (auto refusal = given.refusal()) return std::move(*refusal);
  const auto items = string_list_items(args, given.list.text(), given.delimiters.text());
  return std::any_of(items.begin(), items.end(), [wanted = given.wanted.text()](std::string_view item) {
    return AnyCase ? iequals(item, wanted) : item == wanted;
  });
}

/// How many of `wanted` are among `offered`.
std::size_t count_shared(const std::vector<std::string_view>& wanted,
                         const std::vector<std::string_view>& offered) {
  const std::unordered_set<std::string_view> known(offered.begin(), offered.end());
  return static_cast<std::size_t>(
      std::count_if(wanted.begin(), wanted.end(), [&](auto item) { return known.contains(item); }));
}

template <bool AnyCase>
value string_list_subset(const call& args) {
  const membership given(args);
  if (auto refusal = given.refusal()) return std::move(*refusal);
  if (given.wanted.text().empty()) return true;
  const auto fold = [](const value& text) {
    return AnyCase ? to_lower(text.text()) : std::string(text.text());
  };
  const auto subset = fold(given.wanted);
  const auto superset = fold(given.list);
  const auto delimiters = fold(given.delimiters);
  const auto wanted = string_list_items(args, subset, delimiters);
  return !wanted.empty() &&
         count_shared(wanted, string_list_items(args, superset, delimiters)) == wanted.size();
}

value string_lists_intersect(const call& args) {
  const value first = args[0];
  const value second = args[1];
  const value delimiters = args.optional(2, "");
  if (!all_strings(first, second, delimiters)) return unfit(first, second, delimiters);
  // Unlike its neighbours, this function keeps the blanks around items.
  const auto separators = delimiters.text().empty() ? usual_delimiters : delimiters.text();
  return count_shared(string_list_items(args, first.text(), separators, blanks::kept),
                      string_list_items(args, second.text(), separators, blanks::kept)) > 0;
}

/// Separators that follow each other count as one, but a repeat of the same visible one marks an empty item.
value split(const call& args) {
  const value whole = args[0];
  const value separators = args.optional(1, ", \t");
  if (!all_strings(whole, separators)) return value::error();
  std::string_view rest = whole.text();
  args.machine.spend_on_text(rest.size() * (1 + separators.text().size() / 16));
  std::vector<expr> items;
  std::optional<char> last_visible;
  for (auto end = rest.find_first_of(separators.text()); end != std::string_view::npos;
       end = rest.find_first_of(separators.text())) {
    if (end > 0 || last_visible == rest[end]) args.machine.append(items, rest.substr(0, end));
    if (!is_space(rest[end])) last_visible = rest[end];
    rest.remove_prefix(end + 1);
  }
  if (!rest.empty()) args.machine.append(items, rest);
  return value(std::move(items));
}

/// Splits at the first `@`. Without one, the whole is the first half of a user's name or the second of a
/// slot's.
template <bool IsSlot>
value split_at_sign(const call& args) {
  const value whole = args[0];
  if (!all_strings(whole)) return value::error();
  const auto text = whole.text();
  const auto at = text.find('@');
  if (at == std::string_view::npos)
    return value(IsSlot ? std::vector<expr>{"", text} : std::vector<expr>{text, ""});
  return value(std::vector<expr>{text.substr(0, at), text.substr(at + 1)});
}

}  // namespace

std::span<const function> string_list_functions() {
  static constexpr function table[] = {
      {"stringListSize", 1, 2, string_list_size},
      {"stringListSum", 1, 2, summarise<summary::sum>},
      {"stringListAvg", 1, 2, summarise<summary::average>},
      {"stringListMin", 1, 2, summarise<summary::least>},
      {"stringListMax", 1, 2, summarise<summary::greatest>},
      {"stringListMember", 2, 3, string_list_member<false>},
      {"stringListIMember", 2, 3, string_list_member<true>},
      {"stringListSubsetMatch", 2, 3, string_list_subset<false>},
      {"stringListISubsetMatch", 2, 3, string_list_subset<true>},
      {"stringListsIntersect", 2, 3, string_lists_intersect},
      {"split", 1, 2, split},
      {"splitUserName", 1, 1, split_at_sign<false>},
      {"splitSlotName", 1, 1, split_at_sign<true>},
  };
  return table;
}

}  // namespace troupe::classad
