#include "actors/node/presence.hpp"

#include "actors/protocol/attributes.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/version.hpp"

namespace troupe::actors::node {

supervisor::presence configure_presence(const config::settings& knobs, const node_identity& identity,
                                        std::int64_t start_date) {
  classad::ad facts{
      {attr::name, identity.qualify(knobs.string("MASTER_NAME"))},
      {attr::machine, identity.host},
      {attr::my_address, identity.contact},
      {attr::condor_version, condor_version_line()},
      {attr::condor_platform, condor_platform_line()},
      {"TroupeVersion", version()},
      {"DaemonStartTime", start_date},
      {"DetectedCpus", detected_cpus()},
      {"DetectedMemory", detected_memory_mib()},
  };
  facts.update(identity.network_attributes);

  supervisor::presence shown{.collector = identity.collector,
                             .is_manager = identity.registry.node == identity.id};
  const std::pair<role, const char*> types[] = {
      {role::master, "DaemonMaster"}, {role::collector, "Collector"}, {role::negotiator, "Negotiator"}};
  for (const auto& [which, type] : types) {
    if (!identity.roles.contains(which)) continue;
    facts.set(attr::my_type, type);
    shown.report.ads.push_back(share(facts));
  }

  const config::settings of_collector = knobs.for_subsystem("COLLECTOR");
  shown.terms.posted_lifetime = std::chrono::seconds(of_collector.integer("CLASSAD_LIFETIME", 1, INT32_MAX));
  // A pool may share one file, which then names the pool's collector to that collector too.
  if (of_collector.defined("CONDOR_VIEW_HOST") && !shown.is_manager)
    shown.terms.view = {aliases::view, names::collector};
  return shown;
}

}  // namespace troupe::actors::node
