#include "runtime/config/knob_store.hpp"

#include <fmt/format.h>

#include "runtime/config/knobs.hpp"
#include "runtime/config/predefined.hpp"

namespace troupe::config {

const definition* knob_view::resolve(std::string_view name) {
  const auto& defined = store_.definitions;
  for (const auto prefix : {local_name_, subsystem_}) {
    if (prefix.empty()) continue;
    if (const auto found = defined.find(fmt::format("{}.{}", prefix, name)); found != defined.end()) {
      return &found->second;
    }
  }
  if (const auto found = defined.find(name); found != defined.end()) return &found->second;
  if (const auto found = defaults_.find(name); found != defaults_.end()) return &found->second;
  auto value = built_in(name);
  if (!value) return nullptr;
  definition made{std::string(name), std::move(*value), {"<Default>", 0}, ""};
  return &defaults_.emplace(name, std::move(made)).first->second;
}

std::optional<std::string_view> knob_view::find(std::string_view name) {
  if (asked_) asked_->emplace(name);
  const definition* found = resolve(name);
  return found ? std::optional<std::string_view>(found->value) : std::nullopt;
}

std::optional<std::string> knob_view::built_in(std::string_view name) const {
  const knob* known = find_knob(name);
  if (known && iequals(known->name, name)) return std::string(known->default_value);
  if (iequals(name, "SUBSYSTEM")) return std::string(subsystem_);
  if (iequals(name, "LOCALNAME")) return std::string(local_name_.empty() ? subsystem_ : local_name_);
  // A pattern such as *_LIMIT must not hide DETECTED_CPUS_LIMIT.
  auto predefined = predefined_macro(name);
  if (!predefined && known) return std::string(known->default_value);
  return predefined;
}

}  // namespace troupe::config
