#include "actors/protocol/resources.hpp"

#include <algorithm>
#include <cmath>

#include "actors/protocol/attributes.hpp"

namespace troupe::actors {

resources& resources::operator+=(const resources& other) {
  cpus += other.cpus;
  memory_mib += other.memory_mib;
  disk_kib += other.disk_kib;
  return *this;
}

resources& resources::operator-=(const resources& other) {
  return *this += {-other.cpus, -other.memory_mib, -other.disk_kib};
}

resources resources_of(const classad::ad& slot) {
  return {slot.integer(attr::cpus).value_or(0), slot.integer(attr::memory).value_or(0),
          slot.integer(attr::disk).value_or(0)};
}

void set_resources(classad::ad& slot, const resources& amounts) {
  slot.set(attr::cpus, amounts.cpus);
  slot.set(attr::memory, amounts.memory_mib);
  slot.set(attr::disk, amounts.disk_kib);
}

std::optional<resources> share_for(const classad::ad& job, const classad::ad& slot, classad::moment now) {
  const auto portion = [&](const classad::name& request, const classad::name& rounding,
                           std::int64_t room) -> std::optional<std::int64_t> {
    const classad::expr* written = job.find(request);
    const auto asked = written && *written != classad::expr() ? job.real(request, &slot, now) : 1;
    const auto most = static_cast<double>(room);
    // Every job takes something, or a machine would hold any number of them. This test also refuses NaN.
    if (!asked || room < 1 || !(*asked <= most)) return std::nullopt;
    const double rounded = slot.real(rounding, &job, now).value_or(*asked);
    return static_cast<std::int64_t>(std::ceil(std::fmin(std::fmax(rounded, 1), most)));
  };
  const resources room = resources_of(slot);
  const auto cpus = portion(attr::request_cpus, attr::consumption_cpus, room.cpus);
  const auto memory = portion(attr::request_memory, attr::consumption_memory, room.memory_mib);
  const auto disk = portion(attr::request_disk, attr::consumption_disk, room.disk_kib);
  if (!cpus || !memory || !disk) return std::nullopt;
  return resources{*cpus, *memory, *disk};
}

}  // namespace troupe::actors
