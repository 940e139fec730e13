#include "actors/execute/device_variables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/text.hpp"

namespace troupe::actors::execute {

namespace {

/// A whole UUID where it is known: CUDA's indexes need not be the driver's, and PyTorch wants no short one.
std::string name_for_cuda(const std::string& id, const classad::ad& device) {
  if (id.starts_with("MIG-")) return id;
  if (const auto uuid = device.string("DeviceUuid"))
    return uuid->starts_with("GPU-") ? *uuid : "GPU-" + *uuid;
  return istarts_with(id, "CUDA") ? id.substr(4) : id;
}

/// `rule` is "/pattern/replacement/". Empty if it is not.
std::optional<std::string> rewritten_id(const std::string& id, std::string_view rule) {
  static const classad::expr replacing = classad::parse_expr("replace(Pattern, Id, Replacement)");
  const std::size_t middle = rule.empty() ? std::string_view::npos : rule.find(rule.front(), 1);
  if (middle >= rule.size() - 1 || rule.back() != rule.front()) return std::nullopt;
  return classad::evaluate(replacing, {{"Pattern", rule.substr(1, middle - 1)},
                                       {"Id", id},
                                       {"Replacement", rule.substr(middle + 1, rule.size() - middle - 2)}})
      .as_string();
}

}  // namespace

device_variables::device_variables(const config::settings& knobs, const inventory& stock) {
  for (const inventory::resource& kind : stock.resources) {
    const std::string assigned = "Assigned" + kind.name;
    variables_.push_back({"_CONDOR_" + assigned, assigned});
    if (kind.name == gpus && !kind.devices.empty()) {
      std::map<std::string, std::string> spellings;
      for (const auto& [id, device] : kind.devices) spellings[id] = name_for_cuda(id, device);
      // An empty value would do for CUDA, but scripts take it for an unset one.
      variables_.push_back({"CUDA_VISIBLE_DEVICES", assigned, spellings, "-1"});
      variables_.push_back({"NVIDIA_VISIBLE_DEVICES", assigned, spellings, "none"});
    }
    add_configured(knobs, kind);
  }
}

void device_variables::add_configured(const config::settings& knobs, const inventory::resource& kind) {
  const std::string knob = "ENVIRONMENT_FOR_Assigned" + kind.name;
  const auto if_none = knobs.find("ENVIRONMENT_VALUE_FOR_UnAssigned" + kind.name);
  for (const std::string& item : split_list(knobs.string(knob), " \t")) {
    const std::size_t equals = item.find('=');
    const std::string name = item.substr(0, equals);
    if (!classad::is_identifier(name))
      knobs.reject(knob, fmt::format("'{}' cannot be the name of a variable", name));
    auto entry = std::ranges::find(variables_, name, &variable::name);
    if (entry == variables_.end()) entry = variables_.insert(entry, {name, "Assigned" + kind.name});
    if (if_none) entry->if_none = if_none;
    if (equals == std::string::npos) continue;
    const std::string rule = item.substr(equals + 1);
    if (!rewritten_id("", rule))
      knobs.reject(knob, fmt::format("what follows {}= is no /pattern/replacement/", name));
    for (const auto& [id, device] : kind.devices) entry->spellings[id] = rewritten_id(id, rule).value_or(id);
  }
}

void device_variables::append_to(std::vector<std::string>& entries, const classad::ad& slot) const {
  for (const variable& each : variables_) {
    std::vector<std::string> words;
    for (const std::string& id : split_list(slot.string(each.assigned).value_or(""))) {
      const auto spelling = each.spellings.find(id);
      const std::string& word = spelling == each.spellings.end() ? id : spelling->second;
      // Two shares of one device are one device, and CUDA refuses a list that repeats.
      if (std::ranges::find(words, word) == words.end()) words.push_back(word);
    }
    if (words.empty() && each.if_none) words.push_back(*each.if_none);
    if (!words.empty()) entries.push_back(fmt::format("{}={}", each.name, fmt::join(words, ",")));
  }
}

}  // namespace troupe::actors::execute
