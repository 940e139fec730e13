#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>

#include "actors/execute/inventory.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/submit/arguments.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/nvidia.hpp"
#include "runtime/system/program.hpp"
#include "runtime/system/text.hpp"

// How a machine learns its named resources: from knobs, and from the commands that those name.
namespace troupe::actors::execute {

namespace {

constexpr std::string_view amount_prefix = "MACHINE_RESOURCE_";
constexpr std::string_view command_prefix = "MACHINE_RESOURCE_INVENTORY_";
constexpr std::string_view detection_knob = "STARTD_DETECT_GPUS";
constexpr std::size_t most_resources = 64;
constexpr std::size_t most_ids = 1024;
constexpr std::chrono::seconds longest_inventory{30};

/// Throws input_error with the cause alone.
classad::ad run_inventory(const std::vector<std::string>& words) {
  program_result ran;
  try {
    ran = run_program(words, "", longest_inventory);
  } catch (const std::system_error& fault) {
    throw input_error(fault.what());
  }
  if (!ran.exit_code)
    throw input_error(fmt::format("it was killed, or ran for {} s", longest_inventory.count()));
  if (*ran.exit_code != 0)
    throw input_error(fmt::format("it exited with {}: {:.300}", *ran.exit_code, one_line(trim(ran.error))));
  classad::ad printed;
  for (const classad::ad& part : classad::parse_ads(ran.output, "its output")) printed.update(part);
  return printed;
}

/// A broken driver costs the machine its GPUs, but not its other work.
classad::ad discover_gpus(const std::string& program, std::vector<std::string> flags) {
  if (program.empty()) return {};
  flags.insert(flags.begin(), {program, "gpu_discovery"});
  try {
    return run_inventory(flags);
  } catch (const input_error& fault) {
    return {{"GPUsDiscoveryError", fault.what()}};
  }
}

const classad::ad* nested_ad(const classad::ad& holder, const classad::name& attribute) {
  const classad::expr* written = holder.find(attribute);
  return written && written->literal() ? written->literal()->as_ad() : nullptr;
}

/// Reads one resource.
class stocktaking {
public:
  stocktaking(const config::settings& knobs, const std::string& program, const std::string& name)
      : knobs_(knobs),
        program_(program),
        amount_knob_(fmt::format("{}{}", amount_prefix, name)),
        command_knob_(fmt::format("{}{}", command_prefix, name)),
        kind_{.name = name} {}

  bool is_declared() const { return knobs_.defined(amount_knob_) || knobs_.defined(command_knob_); }

  [[noreturn]] void reject(std::string_view cause) const {
    knobs_.reject(knobs_.defined(amount_knob_) ? amount_knob_
                  : is_declared()              ? command_knob_
                                               : detection_knob,
                  cause);
  }

  void add_to(inventory& stock) && {
    if (knobs_.defined(command_knob_)) run_command();
    if (!is_declared()) printed_ = discover_gpus(program_, words_of(detection_knob));
    read_amount();
    read_properties();
    take_offline();
    for (const char* prefix : {"", "Detected", "Offline", "Assigned", "Available"})
      printed_.erase(prefix + kind_.name);
    stock.remarks.update(printed_);
    if (is_declared() || !kind_.devices.empty()) stock.resources.push_back(std::move(kind_));
  }

private:
  std::vector<std::string> words_of(std::string_view knob) const {
    const std::string line = knobs_.string(knob);
    try {
      return submit::parse_arguments(line);
    } catch (const input_error& fault) {
      knobs_.reject(knob, fault.what());
    }
  }

  void run_command() {
    const std::vector<std::string> words = words_of(command_knob_);
    if (words.empty()) knobs_.reject(command_knob_, "it names no program");
    // HTCondor's own, where it is installed, also knows other makers' devices.
    const std::filesystem::path named = words.front();
    if (named.filename() == "condor_gpu_discovery" && !std::filesystem::exists(named)) {
      printed_ = discover_gpus(program_, {words.begin() + 1, words.end()});
      return;
    }
    try {
      printed_ = run_inventory(words);
    } catch (const input_error& fault) {
      knobs_.reject(command_knob_, fault.what());
    }
    if (!printed_.contains("Detected" + kind_.name))
      knobs_.reject(command_knob_, fmt::format("it printed no Detected{}", kind_.name));
  }

  /// A number, or a string of ids.
  classad::value amount() const {
    const std::optional<std::string> written = knobs_.find(amount_knob_);
    if (!written)
      return printed_.contains("Detected" + kind_.name) ? printed_.evaluate("Detected" + kind_.name) : 0;
    try {
      classad::value computed = classad::evaluate(classad::parse_expr(*written));
      if (computed.as_real() || computed.as_string()) return computed;
    } catch (const input_error&) {
      // Few lists of ids are expressions.
    }
    return *written;
  }

  void read_amount() {
    const classad::value given = amount();
    if (given.as_string()) {
      kind_.ids = split_list(given.text());
    } else {
      kind_.count = given.type() == classad::value_type::integer ? given.as_integer().value_or(0) : -1;
      if (kind_.count < 0 || kind_.count > std::int64_t{1} << 50)
        reject("this is no whole count and no list of ids");
    }
    // Jobs that were only counted would all use the first GPU.
    const bool numbers_them = kind_.name == gpus;
    if (kind_.ids.size() > most_ids || (numbers_them && std::cmp_greater(kind_.count, most_ids)))
      reject(fmt::format("a resource can have {} ids at most", most_ids));
    for (; numbers_them && kind_.count > 0; --kind_.count)
      kind_.ids.push_back(fmt::format("CUDA{}", kind_.ids.size()));
  }

  void read_properties() {
    const classad::ad* common = nested_ad(printed_, "Common");
    std::map<classad::name, std::string> owners;
    for (const std::string& id : kind_.ids) {
      if (id.starts_with('#')) reject("a comment needs a line of its own");
      if (id != one_line(id) || id.find_first_of("\"\\") != std::string::npos)
        reject("an id cannot hold a quote, a backslash or a control character");
      const classad::name attribute = device_attribute("", id).substr(1);
      if (const std::string& owner = owners.try_emplace(attribute, id).first->second; owner != id)
        reject(fmt::format("the ids {} and {} differ only in letter case or punctuation", owner, id));
      classad::ad device = common ? *common : classad::ad();
      if (const classad::ad* own = nested_ad(printed_, attribute)) device.update(*own);
      device.erase("Id");
      device.set("Id", id);
      kind_.devices[id] = std::move(device);
    }
    for (const auto& [attribute, id] : owners) printed_.erase(attribute);
    printed_.erase("Common");
  }

  void take_offline() {
    std::vector<std::string> listed = knobs_.list("OFFLINE_" + amount_knob_);
    std::ranges::move(split_list(printed_.string("Offline" + kind_.name).value_or("")),
                      std::back_inserter(listed));
    for (const auto& [id, device] : kind_.devices) {
      const std::string uuid = "GPU-" + device.string("DeviceUuid").value_or("");
      const auto names_it = [&, &own = id](const std::string& each) {
        return iequals(each, own) || iequals(each, uuid);
      };
      if (std::ranges::none_of(listed, names_it)) continue;
      std::erase(kind_.ids, id);
      kind_.offline.push_back(id);
    }
  }

  const config::settings& knobs_;
  const std::string& program_;
  std::string amount_knob_;
  std::string command_knob_;
  inventory::resource kind_;
  classad::ad printed_;
};

/// Those that any knob's name mentions, whatever its value.
config::name_set mentioned_resources(const config::settings& knobs) {
  config::name_set names{gpus};
  for (const config::definition& set : knobs.definitions()) {
    const std::string knob = set.name.substr(set.name.rfind('.') + 1);
    if (!istarts_with(knob, amount_prefix) || iequals(knob, "MACHINE_RESOURCE_NAMES")) continue;
    names.insert(knob.substr((istarts_with(knob, command_prefix) ? command_prefix : amount_prefix).size()));
  }
  if (const std::vector<std::string> only = knobs.list("MACHINE_RESOURCE_NAMES"); !only.empty()) {
    const config::name_set kept(only.begin(), only.end());
    std::erase_if(names, [&](const std::string& each) { return !kept.contains(each); });
  }
  return names;
}

bool detects_gpus(const config::settings& knobs) {
  const std::string flags = knobs.string(detection_knob);
  return !flags.empty() && flags != "0" && !iequals(flags, "false") && has_nvidia_library();
}

}  // namespace

inventory take_inventory(const config::settings& knobs, const std::string& program,
                         const classad::ad& taken) {
  const config::name_set of_slots{"Cpus", "Memory", "Disk", "Name", "State", "Activity", "LoadAvg"};
  inventory stock;
  for (const std::string& name : mentioned_resources(knobs)) {
    stocktaking one(knobs, program, name);
    if (!one.is_declared() && (name != gpus || !detects_gpus(knobs))) continue;
    if (!classad::is_identifier(name))
      one.reject("a resource's name has only letters, digits and underscores");
    if (taken.contains(name) || of_slots.contains(name))
      one.reject(fmt::format("a slot has an attribute {} already", name));
    if (stock.resources.size() == most_resources)
      one.reject(fmt::format("a machine can have {} named resources at most", most_resources));
    std::move(one).add_to(stock);
  }
  return stock;
}

}  // namespace troupe::actors::execute
