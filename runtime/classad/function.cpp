#include "runtime/classad/internal/function.hpp"

#include <cstdlib>
#include <unordered_map>

#include "runtime/classad/internal/times.hpp"
#include "runtime/system/text.hpp"

namespace troupe::classad {

value call::operator[](std::size_t index) const {
  value result = machine.evaluate(arguments[index], scope);
  machine.spend_on_text(result.text().size());
  return result;
}

value call::item(const value& list, const expr& tree) const {
  // HTCondor's functions look an item's names up where the call is, but a nested ad stays where it was
  // written.
  value result = machine.evaluate(tree, tree.literal() != nullptr ? internals::annex(list) : scope);
  machine.spend_on_text(result.text().size());
  return result;
}

value call::as_text(const value& given) const {
  if (given.is_undefined() || given.is_error() || given.type() == value_type::string) return given;
  const auto date = given.as_absolute_time();
  const auto span = given.as_relative_time();
  const auto text = date ? time_text(*date) : span ? time_text(*span) : to_string(given);
  machine.spend(text.size());
  return text;
}

const function* find_function(const name& wanted) {
  static const auto table = [] {
    std::unordered_map<name, const function*> all;
    for (const auto group :
         {argument_functions(), control_functions(), list_functions(), number_functions(),
          pattern_functions(), string_functions(), string_list_functions(), time_functions()}) {
      for (const auto& each : group) all.emplace(each.spelling, &each);
    }
    return all;
  }();
  const auto found = table.find(wanted);
  return found != table.end() ? found->second : nullptr;
}

std::optional<double> convert_to_real(const value& given) {
  if (const auto date = given.as_absolute_time()) return static_cast<double>(date->seconds);
  if (const auto span = given.as_relative_time()) return span->seconds;
  const auto text = given.as_string();
  if (!text) return given.as_real();
  char* end = nullptr;
  const double real = std::strtod(text->c_str(), &end);
  return end != text->c_str() ? std::optional(real) : std::nullopt;
}

std::optional<std::int64_t> convert_to_integer(const value& given) {
  if (const auto integer = given.as_integer()) return integer;
  if (const auto integer = to_integer(given.text())) return integer;
  const auto real = convert_to_real(given);
  return real ? value(*real).as_integer() : std::nullopt;
}

std::vector<std::string_view> string_list_items(const call& args, std::string_view list,
                                                std::string_view delimiters, blanks around) {
  args.machine.spend_on_text(list.size() * (1 + delimiters.size() / 16));
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const auto length = std::min(list.find_first_of(delimiters), list.size());
    const auto item = around == blanks::kept ? list.substr(0, length) : trim(list.substr(0, length));
    if (!item.empty()) items.push_back(item);
    list.remove_prefix(std::min(length + 1, list.size()));
  }
  args.machine.spend(items.size() * steps_per_allocation);
  return items;
}

}  // namespace troupe::classad
