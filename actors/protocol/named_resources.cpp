#include "actors/protocol/named_resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "runtime/system/text.hpp"

namespace troupe::actors {

namespace {

const classad::name provisioned_resources{"ProvisionedResources"};
/// A job's owner can edit the lists in its ad, so no more than this many of their items are read.
constexpr std::size_t longest_list_read = 1024;

template <class Allotments>
auto place_among(Allotments& among, std::string_view resource, std::string_view id) {
  return std::ranges::lower_bound(among, std::pair(resource, id), {}, [](const allotment& each) {
    return std::pair<std::string_view, std::string_view>(each.resource, each.id);
  });
}

std::vector<std::string> listed_in(const classad::ad& holder, const classad::name& attribute) {
  const classad::expr* written = holder.find(attribute);
  if (!written || !written->literal()) return {};
  std::vector<std::string> items = split_list(written->literal()->text());
  items.resize(std::min(items.size(), longest_list_read));
  return items;
}

std::vector<std::string> without_standard(std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& each) {
    return iequals(each, "Cpus") || iequals(each, "Memory") || iequals(each, "Disk");
  });
  return names;
}

const std::vector<classad::expr>* available_of(const classad::ad& slot, const std::string& resource) {
  const classad::expr* written = slot.find("Available" + resource);
  return written && written->literal() ? written->literal()->as_list() : nullptr;
}

/// Empty for a device that the machine no longer describes.
std::string id_of_device(const classad::ad& slot, const classad::expr& item) {
  static const classad::name id{"Id"};
  const classad::name* attribute = classad::as_reference(item);
  const classad::expr* written = attribute ? slot.find(*attribute) : nullptr;
  const classad::ad* device = written && written->literal() ? written->literal()->as_ad() : nullptr;
  return device ? device->string(id).value_or("") : "";
}

/// By their ids if `holder` has AssignedX, and otherwise as many as the attribute `count` says.
void allot_listed(allotments& to, const classad::ad& holder, const std::string& resource,
                  const classad::name& count) {
  const std::vector<std::string> ids = listed_in(holder, "Assigned" + resource);
  for (const std::string& id : ids) allot(to, resource, id, 1);
  if (ids.empty())
    allot(to, resource, "", std::clamp<std::int64_t>(holder.integer(count).value_or(0), 0, 1LL << 50));
}

struct free_units {
  std::string id;
  std::int64_t count = 0;
  std::int64_t taken = 0;
};

/// In the slot's order.
std::vector<free_units> suitable_units(const classad::ad& job, const classad::ad& slot,
                                       const std::string& resource, classad::moment now) {
  const classad::expr* constraint = job.find("Require" + resource);
  const bool is_choosy = constraint && *constraint != classad::expr();
  const std::vector<classad::expr>* available = available_of(slot, resource);
  if (!available)
    return {{"", is_choosy ? 0 : std::max<std::int64_t>(slot.integer(resource).value_or(0), 0)}};

  // As the countMatches in the job's Requirements judges them.
  classad::value verdicts;
  if (is_choosy) {
    const auto question = fmt::format("evalInEachContext(MY.Require{0}, TARGET.Available{0})", resource);
    verdicts = classad::evaluate(classad::parse_expr(question), job, &slot, now);
    if (!verdicts.as_list() || verdicts.as_list()->size() != available->size()) return {};
  }
  std::vector<free_units> found;
  for (std::size_t index = 0; index < available->size(); ++index) {
    if (is_choosy && !classad::evaluate((*verdicts.as_list())[index]).is_true()) continue;
    std::string id = id_of_device(slot, (*available)[index]);
    if (const auto known = std::ranges::find(found, id, &free_units::id); known != found.end()) {
      ++known->count;
    } else if (!id.empty()) {
      found.push_back({std::move(id), 1});
    }
  }
  return found;
}

std::int64_t sum_of(const std::vector<free_units>& units) {
  std::int64_t sum = 0;
  for (const free_units& each : units) sum += each.count;
  return sum;
}

/// Of devices that are shared on purpose, it takes different ones first, and of those the least busy.
void take_units(std::vector<free_units>& units, std::int64_t wanted) {
  if (units.size() == 1) units.front().taken = std::exchange(wanted, 0);
  for (; wanted > 0; --wanted) {
    ++std::ranges::min_element(units, {}, [](const free_units& each) {
        return std::tuple(each.taken == each.count, each.taken, -each.count);
      })->taken;
  }
}

}  // namespace

void allot(allotments& to, std::string_view resource, std::string_view id, std::int64_t count) {
  if (count == 0) return;
  std::string key = to_lower(resource);
  const auto place = place_among(to, key, id);
  if (place == to.end() || place->resource != key || place->id != id) {
    to.insert(place, {std::move(key), std::string(id), count});
    return;
  }
  place->count += count;
  if (place->count == 0) to.erase(place);
}

std::int64_t allotted(const allotments& among, std::string_view resource, std::string_view id) {
  const std::string key = to_lower(resource);
  const auto place = place_among(among, key, id);
  return place != among.end() && place->resource == key && place->id == id ? place->count : 0;
}

std::vector<std::string> named_resources_of(const classad::ad& slot) {
  const classad::expr* written = slot.find(machine_resources);
  if (!written || !written->literal() || written->literal()->text() == standard_resources) return {};
  std::vector<std::string> names = without_standard(listed_in(slot, machine_resources));
  std::erase_if(names, [](const std::string& each) { return !classad::is_identifier(each); });
  return names;
}

std::string device_attribute(std::string_view resource, std::string_view id) {
  std::string attribute = fmt::format("{}_{}", resource, id);
  std::ranges::replace_if(
      attribute, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return attribute;
}

allotments free_allotments(const classad::ad& slot) {
  allotments free;
  for (const std::string& resource : named_resources_of(slot)) {
    const std::vector<classad::expr>* available = available_of(slot, resource);
    if (!available) {
      allot(free, resource, "", slot.integer(resource).value_or(0));
      continue;
    }
    for (const classad::expr& item : *available) {
      if (const std::string id = id_of_device(slot, item); !id.empty()) allot(free, resource, id, 1);
    }
  }
  return free;
}

allotments all_allotments(const classad::ad& slot) {
  allotments all;
  for (const std::string& resource : named_resources_of(slot))
    allot_listed(all, slot, resource, "TotalSlot" + resource);
  return all;
}

void set_free_allotments(classad::ad& slot, const allotments& free) {
  for (const std::string& resource : named_resources_of(slot)) {
    const std::vector<std::string> ids = listed_in(slot, "Assigned" + resource);
    if (ids.empty()) {
      slot.set(resource, std::max<std::int64_t>(allotted(free, resource, ""), 0));
      continue;
    }
    allotments left = free;
    std::vector<classad::expr> available;
    for (const std::string& id : ids) {
      if (allotted(left, resource, id) < 1) continue;
      allot(left, resource, id, -1);
      available.push_back(classad::reference_to(device_attribute(resource, id)));
    }
    slot.set(resource, available.size());
    slot.set("Available" + resource, classad::value(std::move(available)));
  }
}

std::optional<std::int64_t> amount_asked(const classad::ad& job, const classad::ad& slot,
                                         const std::string& resource, classad::moment now) {
  const classad::value written = job.evaluate("Request" + resource, &slot, now);
  if (written.is_undefined()) return 0;
  const std::optional<double> asked = written.as_real();
  if (!asked || std::isnan(*asked)) return std::nullopt;
  return static_cast<std::int64_t>(std::ceil(std::clamp(*asked, 0.0, 1e18)));
}

std::int64_t count_suitable(const classad::ad& job, const classad::ad& slot, const std::string& resource,
                            classad::moment now) {
  return sum_of(suitable_units(job, slot, resource, now));
}

std::optional<allotments> allotments_for(const classad::ad& job, const classad::ad& slot,
                                         classad::moment now) {
  allotments chosen;
  for (const std::string& resource : named_resources_of(slot)) {
    const std::optional<std::int64_t> asked = amount_asked(job, slot, resource, now);
    if (!asked) return std::nullopt;
    if (*asked == 0) continue;
    std::vector<free_units> units = suitable_units(job, slot, resource, now);
    if (sum_of(units) < *asked) return std::nullopt;
    take_units(units, *asked);
    for (const free_units& each : units) allot(chosen, resource, each.id, each.taken);
  }
  return chosen;
}

void record_allotments(classad::ad& job, const classad::ad& slot) {
  for (const std::string& resource : recorded_resources(job)) {
    job.erase("Assigned" + resource);
    job.erase(resource + "Provisioned");
    job.erase(provisioned_resources);
  }
  std::string held;
  for (const std::string& resource : named_resources_of(slot)) {
    const std::int64_t count = slot.integer(resource).value_or(0);
    if (count < 1) continue;
    held += ' ' + resource;
    job.set(resource + "Provisioned", count);
    if (const classad::expr* ids = slot.find("Assigned" + resource)) job.set("Assigned" + resource, *ids);
  }
  if (!held.empty()) job.set(provisioned_resources, std::string(standard_resources) + held);
}

std::vector<std::string> recorded_resources(const classad::ad& job) {
  return without_standard(listed_in(job, provisioned_resources));
}

allotments recorded_allotments(const classad::ad& job) {
  allotments held;
  for (const std::string& resource : recorded_resources(job))
    allot_listed(held, job, resource, resource + "Provisioned");
  return held;
}

}  // namespace troupe::actors
