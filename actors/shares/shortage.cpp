#include "actors/shares/internal/shortage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "actors/protocol/attributes.hpp"
#include "actors/protocol/named_resources.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::shares {

namespace {

using machine_list = std::span<const classad::ad* const>;

constexpr std::size_t most_kinds_shown = 8;

/// A job may ask for GPUs in a pool that has never heard of them.
config::name_set resources_among(machine_list machines) {
  config::name_set names{"GPUs"};
  for (const classad::ad* machine : machines) {
    for (std::string& each : named_resources_of(*machine)) names.insert(std::move(each));
  }
  return names;
}

struct shortfall {
  std::int64_t asked = 0;
  /// On any one machine.
  std::int64_t most_suitable = 0;
  std::int64_t most = 0;
};

/// Empty if a machine has enough. One without the resource holds the job back only through its Requirements.
std::optional<shortfall> shortfall_of(const std::string& resource, machine_list machines,
                                      const classad::ad& job, classad::moment now) {
  const std::vector<classad::name> tested = classad::closure_of(job, std::array{attr::requirements}).target;
  const bool insists = std::ranges::count(tested, classad::name(resource)) > 0 ||
                       std::ranges::count(tested, classad::name("Available" + resource)) > 0;
  std::optional<shortfall> found;
  for (const classad::ad* machine : machines) {
    const std::int64_t asked = amount_asked(job, *machine, resource, now).value_or(0);
    const std::int64_t suitable = count_suitable(job, *machine, resource, now);
    if (suitable >= asked || !(insists || machine->contains(resource))) return std::nullopt;
    const shortfall before = found.value_or(shortfall{});
    found = {asked, std::max(before.most_suitable, suitable),
             std::max(before.most, machine->integer(resource).value_or(0))};
  }
  return found;
}

std::string figure_text(const classad::value& figure) {
  return figure.type() == classad::value_type::real ? fmt::format("{:g}", figure.as_real().value_or(0))
                                                    : fmt::format("{:.100}", classad::to_string(figure));
}

/// Lists the pool's devices by the properties that the constraint reads, and the job's figures that it reads.
void describe_devices(const std::string& resource, const classad::expr& constraint, machine_list machines,
                      const classad::ad& job, explanation& told) {
  std::vector<classad::name> properties;
  for (const classad::name& each : classad::references_of(constraint).unscoped) {
    if (!job.contains(each)) {
      properties.push_back(each);
    } else {
      told.evidence.push_back(
          fmt::format("The job's {} is {}.", each.text(), figure_text(job.evaluate(each))));
    }
  }
  std::map<std::string, std::int64_t> kinds;
  for (const classad::ad* machine : machines) {
    for (const allotment& each : all_allotments(*machine)) {
      if (!iequals(each.resource, resource)) continue;
      const classad::value device = machine->evaluate(device_attribute(resource, each.id));
      const classad::ad described = device.as_ad() ? *device.as_ad() : classad::ad();
      std::vector<std::string> facts;
      if (const auto name = described.string("DeviceName"))
        facts.push_back(fmt::format("{:.100}", one_line(*name)));
      for (const classad::name& property : properties)
        facts.push_back(fmt::format("{} = {}", property.text(), figure_text(described.evaluate(property))));
      kinds[fmt::to_string(fmt::join(facts, ", "))] += each.count;
    }
  }
  std::vector<std::pair<std::string, std::int64_t>> ranked(kinds.begin(), kinds.end());
  std::ranges::stable_sort(ranked, std::greater<>(), [](const auto& each) { return each.second; });
  ranked.resize(std::min(ranked.size(), most_kinds_shown));
  told.evidence.push_back(fmt::format("The machines' {} are:", resource));
  for (const auto& [text, count] : ranked) told.evidence.push_back(fmt::format("  {:>6}  {}", count, text));
}

void blame_absence(const std::string& resource, machine_list machines, explanation& told) {
  told.remedy = fmt::format("Remove request_{}, or add a machine that has {}.", to_lower(resource), resource);
  for (const classad::ad* machine : machines) {
    const auto fault = machine->string(resource + "DiscoveryError");
    if (!fault || told.evidence.size() == most_kinds_shown) continue;
    told.evidence.push_back(fmt::format("On {}, looking for them failed: {}",
                                        machine->string(attr::machine).value_or("a machine"),
                                        one_line(*fault)));
  }
}

}  // namespace

std::optional<explanation> explain_shortage(machine_list machines, const classad::ad& job,
                                            classad::moment now) {
  for (const std::string& resource : resources_among(machines)) {
    const std::optional<shortfall> lack = shortfall_of(resource, machines, job, now);
    if (!lack) continue;
    explanation told{.stuck = true};
    const std::string command = "request_" + to_lower(resource);
    const classad::expr* constraint = job.find("Require" + resource);
    if (lack->most == 0) {
      told.summary = fmt::format("No machine has any {}, and the job requests {}.", resource, lack->asked);
      blame_absence(resource, machines, told);
    } else if (!constraint || lack->most_suitable == lack->most) {
      told.summary = fmt::format("No machine has enough {}: the job requests {}, and the most on one is {}.",
                                 resource, lack->asked, lack->most);
      told.remedy = fmt::format("Lower {} to {} or less, or add a larger machine.", command, lack->most);
    } else {
      told.summary = fmt::format(
          "No machine has enough {} with {:.200}: the job requests {}, and the most on one is {}.", resource,
          classad::to_string(*constraint), lack->asked, lack->most_suitable);
      told.remedy = fmt::format(
          "Ask less of each device (require_{}{}), or add a machine with such {}.", to_lower(resource),
          resource == "GPUs" ? ", gpus_minimum_*, gpus_maximum_capability" : "", resource);
      describe_devices(resource, *constraint, machines, job, told);
    }
    return told;
  }
  return std::nullopt;
}

std::vector<std::string> describe_busy_resources(machine_list machines, const classad::ad& job,
                                                 classad::moment now) {
  std::vector<std::string> sentences;
  for (const std::string& resource : resources_among(machines)) {
    if (const std::optional<shortfall> lack = shortfall_of(resource, machines, job, now)) {
      sentences.push_back(fmt::format(
          "It waits for {}: it needs {}, and the most that suit it and are free on one machine is {}.",
          resource, lack->asked, lack->most_suitable));
    }
  }
  return sentences;
}

}  // namespace troupe::actors::shares
