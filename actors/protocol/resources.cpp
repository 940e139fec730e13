#include "actors/protocol/resources.hpp"

#include <algorithm>
#include <cmath>

#include "actors/protocol/attributes.hpp"

namespace troupe::actors {

resources& resources::operator+=(const resources& other) {
  cpus += other.cpus;
  memory_mib += other.memory_mib;
  disk_kib += other.disk_kib;
  for (const allotment& each : other.named) allot(named, each.resource, each.id, each.count);
  return *this;
}

resources& resources::operator-=(const resources& other) {
  for (const allotment& each : other.named) allot(named, each.resource, each.id, -each.count);
  return *this += {-other.cpus, -other.memory_mib, -other.disk_kib};
}

resources resources_of(const classad::ad& slot) {
  return {slot.integer(attr::cpus).value_or(0), slot.integer(attr::memory).value_or(0),
          slot.integer(attr::disk).value_or(0), free_allotments(slot)};
}

resources capacity_of(const classad::ad& slot) {
  static const classad::name cpus{"TotalSlotCpus"}, memory{"TotalSlotMemory"}, disk{"TotalSlotDisk"};
  const auto whole = [&](const classad::name& total, const classad::name& free) {
    return slot.integer(slot.contains(total) ? total : free).value_or(0);
  };
  return {whole(cpus, attr::cpus), whole(memory, attr::memory), whole(disk, attr::disk),
          all_allotments(slot)};
}

void set_resources(classad::ad& slot, const resources& amounts) {
  slot.set(attr::cpus, amounts.cpus);
  slot.set(attr::memory, amounts.memory_mib);
  slot.set(attr::disk, amounts.disk_kib);
  set_free_allotments(slot, amounts.named);
}

std::optional<resources> share_for(const classad::ad& job, const classad::ad& slot, classad::moment now) {
  const auto portion = [&](const classad::name& request, const classad::name& rounding,
                           const classad::name& free) -> std::optional<std::int64_t> {
    const std::int64_t room = slot.integer(free).value_or(0);
    const classad::expr* written = job.find(request);
    const auto asked = written && *written != classad::expr() ? job.real(request, &slot, now) : 1;
    const auto most = static_cast<double>(room);
    // Every job takes something, or a machine would hold any number of them. This test also refuses NaN.
    if (!asked || room < 1 || !(*asked <= most)) return std::nullopt;
    const double rounded = slot.real(rounding, &job, now).value_or(*asked);
    return static_cast<std::int64_t>(std::ceil(std::fmin(std::fmax(rounded, 1), most)));
  };
  const auto cpus = portion(attr::request_cpus, attr::consumption_cpus, attr::cpus);
  const auto memory = portion(attr::request_memory, attr::consumption_memory, attr::memory);
  const auto disk = portion(attr::request_disk, attr::consumption_disk, attr::disk);
  if (!cpus || !memory || !disk) return std::nullopt;
  std::optional<allotments> named = allotments_for(job, slot, now);
  if (!named) return std::nullopt;
  return resources{*cpus, *memory, *disk, std::move(*named)};
}

}  // namespace troupe::actors
