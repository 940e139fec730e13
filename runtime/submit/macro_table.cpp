#include "runtime/submit/macro_table.hpp"

#include <cctype>

#include "runtime/system/text.hpp"

namespace troupe::submit {

std::size_t macro_table::name_hash::operator()(std::string_view name) const {
  std::size_t hash = 0;
  for (const char next : name) hash = hash * 131 + static_cast<unsigned char>(to_lower(next));
  return hash;
}

bool macro_table::name_equal::operator()(std::string_view a, std::string_view b) const {
  return a == b || iequals(a, b);
}

std::optional<std::string_view> macro_table::find(std::string_view name) {
  macro& found = read(name);
  if (found.value) return *found.value;
  if (!found.automatic && found.supply) found.automatic = found.supply();
  return found.automatic;
}

macro& macro_table::operator[](std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;
  macro& added = macros_.emplace_back();
  added.name = name;
  by_name_.emplace(added.name, &added);
  return added;
}

macro& macro_table::read(std::string_view name) {
  macro& found = (*this)[name];
  found.was_read = true;
  rules_.note_read(found.read_by);
  return found;
}

void macro_table::define(macro& defined, std::string_view value) {
  if (defined.value == value) return;
  if (!std::exchange(defined.was_defined, true)) newly_defined_.push_back(&defined);
  defined.value = value;
  rules_.note_change(defined.read_by);
}

void macro_table::define(std::string_view name, std::string_view value, const config::location& where) {
  macro& defined = (*this)[name];
  defined.where = where;
  define(defined, value);
}

void macro_table::restore(macro& changed, std::optional<std::string> value) {
  changed.value = std::move(value);
  rules_.note_change(changed.read_by);
}

void macro_table::set_automatic(macro& changed, std::string_view value) {
  if (changed.automatic == value) return;
  changed.automatic = value;
  rules_.note_change(changed.read_by);
}

bool is_macro_name(std::string_view name) {
  const auto fits = [](unsigned char next) { return std::isalnum(next) != 0 || next == '_' || next == '.'; };
  return !name.empty() && std::ranges::all_of(name, fits) && name.find_first_of("0123456789.") != 0;
}

std::string macro_name_of(std::string_view written) {
  return written.starts_with('+') ? "MY." + std::string(written.substr(1)) : std::string(written);
}

}  // namespace troupe::submit
