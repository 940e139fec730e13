#include "actors/queue/server/server_ads.hpp"

#include "actors/protocol/attributes.hpp"
#include "runtime/system/version.hpp"

namespace troupe::actors::queue {

server_report describe_server(const queue_settings& settings, const job_table& jobs, std::int64_t now) {
  classad::ad facts = settings.node.network_attributes;
  facts.update({
      {attr::machine, settings.node.host},
      {attr::my_address, settings.node.contact},
      {"ScheddIpAddr", settings.node.contact},
      {"MyCurrentTime", now},
      {attr::condor_version, condor_version_line()},
      {attr::condor_platform, condor_platform_line()},
  });
  const shared_ad common = share(std::move(facts));
  const auto described = [&](const classad::ad& own) {
    classad::ad whole = own;
    whole.set_parent(common);
    return share(std::move(whole));
  };
  const job_totals& all = jobs.totals();
  server_report report{described({
      {attr::my_type, "Scheduler"},
      {attr::name, settings.name},
      {"TotalJobAds", all.sum()},
      {"TotalIdleJobs", all.idle},
      {"TotalRunningJobs", all.running},
      {"TotalHeldJobs", all.held},
      {"TotalRemovedJobs", all.removed},
      {"NumUsers", jobs.totals_by_owner().size()},
  })};
  for (const auto& [owner, own] : jobs.totals_by_owner()) {
    report.submitters.push_back(described({
        {attr::my_type, "Submitter"},
        {attr::name, owner + '@' + settings.uid_domain},
        {"ScheddName", settings.name},
        {"IdleJobs", own.idle},
        {"RunningJobs", own.running},
        {"HeldJobs", own.held},
    }));
  }
  return report;
}

}  // namespace troupe::actors::queue
