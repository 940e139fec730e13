#include "actors/execute/machine_settings.hpp"

#include <fmt/format.h>

#include "actors/execute/transfer_plugins.hpp"
#include "actors/protocol/attributes.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/system/nearest_existing.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/version.hpp"

namespace troupe::actors::execute {

namespace {

constexpr std::int64_t largest_amount = std::int64_t{1} << 50;

classad::ad platform_ad() {
  const kernel_facts& kernel = this_kernel();
  const distribution_facts& distribution = this_distribution();
  const processor_facts& processor = this_processor();
  classad::ad facts{
      {"Arch", kernel.arch},
      {"OpSys", kernel.opsys},
      {"OpSysLegacy", kernel.opsys},
      {"OpSysName", distribution.name},
      {"OpSysShortName", distribution.short_name},
      {"OpSysLongName", distribution.long_name},
      {"OpSysAndVer", distribution.name_and_version},
      {"OpSysMajorVer", distribution.major_version},
      {"OpSysVer", distribution.version},
      {"KernelVersion", kernel.release},
      {"UtsnameSysname", kernel.sysname},
      {"UtsnameNodename", kernel.nodename},
      {"UtsnameRelease", kernel.release},
      {"UtsnameVersion", kernel.version},
      {"UtsnameMachine", kernel.machine},
      {"CPUFamily", processor.family},
      {"CPUModelNumber", processor.model},
      {"CPUCacheSize", processor.cache_kib},
      {"DetectedCpus", detected_cpus()},
      {"DetectedMemory", detected_memory_mib()},
      {attr::condor_version, condor_version_line()},
      {attr::condor_platform, condor_platform_line()},
  };
  if (!processor.microarch.empty()) facts.set("Microarch", processor.microarch);
  for (const std::string& flag : processor.flags) facts.set("has_" + flag, true);
  return facts;
}

resources configured_resources(const config::settings& knobs) {
  const auto amount = [&](std::string_view knob, std::int64_t fallback) {
    return knobs.defined(knob) ? knobs.integer(knob, 0, largest_amount) : fallback;
  };
  resources total{amount("NUM_CPUS", 0), amount("MEMORY", 0), amount("DISK", 0)};
  if (total.cpus == 0) total.cpus = detected_cpus();
  if (total.memory_mib == 0) total.memory_mib = detected_memory_mib();
  if (total.disk_kib == 0) total.disk_kib = free_disk_kib(nearest_existing(knobs.string("EXECUTE")));
  total.memory_mib = std::max<std::int64_t>(total.memory_mib - amount("RESERVED_MEMORY", 0), 0);
  total.disk_kib = std::max<std::int64_t>(total.disk_kib - 1024 * amount("RESERVED_DISK", 0), 0);
  return total;
}

classad::ad common_ad(const config::settings& knobs, const node_identity& node, const resources& total) {
  classad::ad common = platform_ad();
  common.update({
      {attr::my_type, "Machine"},
      {attr::target_type, "Job"},
      {attr::machine, node.host},
      {attr::my_address, node.contact},
      {"StartdIpAddr", node.contact},
      {"SlotID", 1},
      {"SlotTypeID", 1},
      {"SlotWeight", classad::reference_to(attr::cpus)},
      {machine_resources, standard_resources},
      {"TotalCpus", static_cast<double>(total.cpus)},
      {"TotalMemory", total.memory_mib},
      {"TotalDisk", total.disk_kib},
      {"UidDomain", knobs.string("UID_DOMAIN")},
      {attr::file_system_domain, knobs.string("FILESYSTEM_DOMAIN")},
      {"HasFileTransfer", true},
      {"MachineMaxVacateTime", knobs.integer("MachineMaxVacateTime", 0, 1'000'000'000)},
      {attr::start, true},
      {attr::requirements, classad::reference_to(attr::start)},
      {attr::rank, 0.0},
  });
  common.update(node.network_attributes);
  return common;
}

void set_common_ad(machine_settings& settings, classad::ad common) {
  classad::append_long(settings.ad_text, common, classad::order::any);
  settings.ad = share(std::move(common));
}

machine_settings common_settings(const config::settings& knobs, const node_identity& node) {
  const auto seconds = [&](std::string_view knob, std::int64_t lowest) {
    return std::chrono::seconds(knobs.integer(knob, lowest, 1'000'000'000));
  };
  return {.total = configured_resources(knobs),
          .execute_folder = knobs.string("EXECUTE"),
          .claim_worklife = seconds("CLAIM_WORKLIFE", -1'000'000'000),
          .vacate_time = seconds("MachineMaxVacateTime", 0),
          .killing_timeout = seconds("KILLING_TIMEOUT", 0),
          .launch = launch_settings(knobs, node)};
}

}  // namespace

machine_settings configure_machine(const config::settings& knobs, const node_identity& node) {
  machine_settings settings = common_settings(knobs, node);
  settings.name = node.qualify(knobs.string("STARTD_NAME"));
  settings.collector = node.collector;
  settings.preempt = knobs.expression("PREEMPT");
  if (settings.preempt == classad::expr(false)) settings.preempt.reset();
  settings.retirement = knobs.expression("MaxJobRetirementTime").value_or(0);
  settings.polling_interval = std::chrono::seconds(knobs.integer("POLLING_INTERVAL", 1, 1'000'000));
  settings.noclaim_shutdown =
      std::chrono::seconds(knobs.integer("STARTD_NOCLAIM_SHUTDOWN", 0, 1'000'000'000));
  settings.measure_load = load_average;

  classad::ad common = common_ad(knobs, node, settings.total);
  const auto adopt = [&](const classad::name& attribute, std::string_view knob) {
    if (auto configured = knobs.expression(knob)) common.set(attribute, std::move(*configured));
  };
  add_transfer_plugins(knobs, settings.launch);
  common.update(settings.launch.attributes);
  settings.stock = take_inventory(knobs, node.program, common);
  settings.stock.describe_machine(common);
  settings.total.named = settings.stock.online();
  settings.launch.devices = device_variables(knobs, settings.stock);
  common.set("MaxJobRetirementTime", settings.retirement);
  adopt(attr::start, "START");
  adopt(attr::rank, "RANK");
  adopt(attr::consumption_cpus, "MODIFY_REQUEST_EXPR_REQUESTCPUS");
  adopt(attr::consumption_memory, "MODIFY_REQUEST_EXPR_REQUESTMEMORY");
  adopt(attr::consumption_disk, "MODIFY_REQUEST_EXPR_REQUESTDISK");
  for (const std::string& extra : knobs.list("STARTD_ATTRS")) {
    if (!classad::is_identifier(extra)) {
      knobs.reject("STARTD_ATTRS", fmt::format("'{}' cannot be the name of an attribute", extra));
    }
    adopt(extra, extra);
  }
  set_common_ad(settings, std::move(common));
  return settings;
}

machine_settings configure_local_machine(const config::settings& knobs, const node_identity& node) {
  machine_settings settings = common_settings(knobs, node);
  settings.name = node.qualify(knobs.string("SCHEDD_NAME"));
  settings.launch.thread_variables.clear();
  set_common_ad(settings, common_ad(knobs, node, settings.total));
  return settings;
}

}  // namespace troupe::actors::execute
