#include "actors/execute/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/text.hpp"

namespace troupe::actors::execute {

namespace {

/// In the machine's order.
std::vector<std::string> ids_held(const inventory::resource& kind, allotments held) {
  std::vector<std::string> ids;
  for (const std::string& id : kind.ids) {
    if (allotted(held, kind.name, id) < 1) continue;
    allot(held, kind.name, id, -1);
    ids.push_back(id);
  }
  return ids;
}

void set_shared_properties(classad::ad& slot, const inventory::resource& kind,
                           const std::vector<std::string>& ids) {
  if (ids.empty()) return;
  for (const classad::attribute& property : kind.devices.at(ids.front())) {
    const bool is_shared = std::ranges::all_of(ids, [&](const std::string& id) {
      const classad::expr* own = kind.devices.at(id).find(property.name);
      return own && *own == property.expr;
    });
    const std::string attribute = fmt::format("{}_{}", kind.name, property.name.text());
    const classad::expr* present = slot.find(attribute);
    const bool hides_device = present && present->literal() && present->literal()->as_ad();
    if (is_shared && !hides_device) slot.set(attribute, property.expr);
  }
}

/// Submit files from before `require_gpus` test these, and `cuda_version` does.
void set_cuda_properties(classad::ad& common) {
  for (const std::string property :
       {"Capability", "DeviceName", "DriverVersion", "GlobalMemoryMb", "MaxSupportedVersion"}) {
    if (const classad::expr* shared = common.find(fmt::format("{}_{}", gpus, property)))
      common.set("CUDA" + property, *shared);
  }
}

}  // namespace

allotments inventory::online() const {
  allotments all;
  for (const resource& kind : resources) {
    allot(all, kind.name, "", kind.count);
    for (const std::string& id : kind.ids) allot(all, kind.name, id, 1);
  }
  return all;
}

bool inventory::is_online(const allotments& held) const {
  const allotments all = online();
  return std::ranges::all_of(
      held, [&](const allotment& each) { return allotted(all, each.resource, each.id) >= each.count; });
}

void inventory::count_strays(allotments& strays, const allotments& held, std::int64_t times) const {
  for (const resource& kind : resources) {
    for (const allotment& each : held) {
      const bool is_known = each.id.empty() ? kind.devices.empty() : kind.devices.contains(each.id);
      if (!is_known && iequals(each.resource, kind.name)) allot(strays, each.resource, each.id, times);
    }
  }
}

void inventory::describe_machine(classad::ad& common) const {
  std::string names(standard_resources);
  for (const resource& kind : resources) {
    names += ' ' + kind.name;
    const std::int64_t usable = kind.count + std::ssize(kind.ids);
    // A slot that has some says so itself.
    common.update({{kind.name, 0}, {"TotalSlot" + kind.name, 0}, {"Total" + kind.name, usable}});
    std::vector<std::string> detected = kind.ids;
    detected.insert(detected.end(), kind.offline.begin(), kind.offline.end());
    common.set("Detected" + kind.name, detected.empty()
                                           ? classad::expr(usable)
                                           : classad::expr(fmt::to_string(fmt::join(detected, ", "))));
    if (!kind.offline.empty())
      common.set("Offline" + kind.name, fmt::to_string(fmt::join(kind.offline, ",")));
    for (const auto& [id, device] : kind.devices)
      common.set(device_attribute(kind.name, id), classad::value(device));
    set_shared_properties(common, kind, kind.ids);
  }
  common.set(machine_resources, names);
  set_cuda_properties(common);
  for (const classad::attribute& each : remarks) {
    if (!common.contains(each.name)) common.set(each.name, each.expr);
  }
}

void inventory::describe_slot(classad::ad& slot, const allotments& held) const {
  for (const resource& kind : resources) {
    const std::vector<std::string> ids = ids_held(kind, held);
    slot.set("TotalSlot" + kind.name, allotted(held, kind.name, "") + std::ssize(ids));
    if (!ids.empty()) slot.set("Assigned" + kind.name, fmt::to_string(fmt::join(ids, ",")));
  }
}

void inventory::describe_devices(classad::ad& slot, const allotments& held) const {
  for (const resource& kind : resources) set_shared_properties(slot, kind, ids_held(kind, held));
}

}  // namespace troupe::actors::execute
