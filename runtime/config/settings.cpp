#include "runtime/config/settings.hpp"

#include <fmt/format.h>

#include "runtime/classad/expr.hpp"
#include "runtime/config/knob_store.hpp"
#include "runtime/config/knobs.hpp"
#include "runtime/config/numbers.hpp"
#include "runtime/config/syntax.hpp"
#include "runtime/system/error.hpp"

namespace troupe::config {

namespace {

template <class Number>
Number in_range(const settings& source, std::string_view knob, Number number, Number lowest, Number highest) {
  if (!(number >= lowest)) source.reject(knob, fmt::format("it must be at least {}", lowest));
  if (number > highest) source.reject(knob, fmt::format("it must be at most {}", highest));
  return number;
}

/// What the eye misses in a value that does not parse.
std::string_view hint_for(std::string_view value) {
  if (value.find(no_break_space) != std::string_view::npos) return " (it holds a no-break space, U+00A0)";
  return value.find(" #") != std::string_view::npos ? " (a comment needs a line of its own)" : "";
}

}  // namespace

settings::settings(std::shared_ptr<const knob_store> store, std::string_view subsystem,
                   std::string_view local_name)
    : store_(std::move(store)), subsystem_(subsystem), local_name_(local_name) {}

settings settings::for_subsystem(std::string_view subsystem) const {
  return {store_, subsystem, local_name_};
}

bool settings::personal() const {
  return store_->personal;
}

std::optional<std::string> settings::find(std::string_view knob) const {
  knob_view view(*store_, subsystem_, local_name_);
  const definition* found = view.resolve(knob);
  if (!found) return std::nullopt;
  try {
    std::string value(trim(config::expand(found->value, view, *store_->outside)));
    return value.empty() ? std::nullopt : std::optional(std::move(value));
  } catch (const input_error& error) {
    reject(knob, error.what());
  }
}

std::string settings::string(std::string_view knob) const {
  return find(knob).value_or("");
}

std::vector<std::string> settings::list(std::string_view knob) const {
  return split_list(string(knob));
}

std::string settings::required(std::string_view name) const {
  if (auto value = find(name)) return std::move(*value);
  const knob* known = find_knob(name);
  if (!known || known->default_value.empty()) reject(name, "it needs a value");
  return expand(known->default_value);
}

bool settings::boolean(std::string_view knob) const {
  const std::string text = required(knob);
  if (const auto truth = literal_truth(text)) return *truth;
  if (const auto truth = evaluate_text(text).value_or(classad::value()).as_bool()) return *truth;
  reject(knob, "it must be true or false");
}

std::int64_t settings::integer(std::string_view knob, std::int64_t lowest, std::int64_t highest) const {
  const auto number = evaluate_integer(required(knob));
  if (!number) reject(knob, "it must be a whole number");
  return in_range(*this, knob, *number, lowest, highest);
}

double settings::real(std::string_view knob, double lowest, double highest) const {
  const auto number = evaluate_real(required(knob));
  if (!number) reject(knob, "it must be a number");
  return in_range(*this, knob, *number, lowest, highest);
}

std::int64_t settings::bytes(std::string_view knob) const {
  const std::string text = to_lower(required(knob));
  std::string_view amount = text;
  if (amount.ends_with('b')) amount.remove_suffix(amount.ends_with("ib") ? 2 : 1);
  const auto power = amount.empty() ? 0 : std::string_view("kmgt").find(amount.back()) + 1;
  const auto number = evaluate_real(amount.substr(0, amount.size() - (power > 0 ? 1 : 0)));
  if (!number) reject(knob, "it must be a size, such as 4096 or 10 MB");
  const auto unit = static_cast<double>(std::int64_t{1} << (10 * power));
  return static_cast<std::int64_t>(in_range(*this, knob, *number * unit, 0.0, 1e18));
}

std::optional<classad::expr> settings::expression(std::string_view knob) const {
  const auto text = find(knob);
  if (!text) return std::nullopt;
  try {
    return classad::parse_expr(*text, classad::syntax::old_style);
  } catch (const input_error& error) {
    reject(knob, error.what());
  }
}

void settings::reject(std::string_view knob, std::string_view cause) const {
  const auto found = definition_of(knob);
  if (!found) throw input_error(fmt::format("{} is not defined: {}", knob, cause));
  fail_at(found->where,
          fmt::format("{} = {:.200}: {}{}", found->name, trim(found->value), cause, hint_for(found->value)));
}

std::string settings::expand(std::string_view text) const {
  knob_view view(*store_, subsystem_, local_name_);
  return config::expand(text, view, *store_->outside);
}

std::optional<definition> settings::definition_of(std::string_view knob) const {
  knob_view view(*store_, subsystem_, local_name_);
  const definition* found = view.resolve(knob);
  return found ? std::optional(*found) : std::nullopt;
}

std::vector<definition> settings::definitions() const {
  std::vector<definition> all;
  all.reserve(store_->definitions.size());
  for (const auto& entry : store_->definitions) all.push_back(entry.second);
  return all;
}

name_set settings::referenced_names() const {
  name_set names = store_->read_while_loading;
  knob_view view(*store_, subsystem_, local_name_, &names);
  for (const knob& each : knobs()) config::expand(each.default_value, view, *store_->outside);
  for (const auto& [name, defined] : store_->definitions) {
    try {
      config::expand(defined.value, view, *store_->outside);
    } catch (const input_error&) {
      // As in HTCondor, a faulty macro is an error only for whoever reads it.
    }
  }
  return names;
}

const std::vector<std::string>& settings::files() const {
  return store_->files;
}

const std::vector<std::string>& settings::warnings() const {
  return store_->warnings;
}

}  // namespace troupe::config
