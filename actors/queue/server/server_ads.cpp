#include "actors/queue/server/server_ads.hpp"

#include "actors/protocol/attributes.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "runtime/system/version.hpp"

namespace troupe::actors::queue {

namespace {

shared_ad facts_of_server(const queue_settings& settings, std::int64_t now) {
  classad::ad facts = settings.node.network_attributes;
  facts.update({
      {attr::machine, settings.node.host},
      {attr::my_address, settings.node.contact},
      {"ScheddIpAddr", settings.node.contact},
      {"MyCurrentTime", now},
      {attr::condor_version, condor_version_line()},
      {attr::condor_platform, condor_platform_line()},
  });
  return share(std::move(facts));
}

classad::ad totals_of_server(const queue_settings& settings, const job_table& jobs) {
  const job_totals& all = jobs.totals();
  return {
      {attr::my_type, "Scheduler"},      {attr::name, settings.name},
      {"TotalJobAds", all.sum()},        {"TotalIdleJobs", all.idle},
      {"TotalRunningJobs", all.running}, {"TotalHeldJobs", all.held},
      {"TotalRemovedJobs", all.removed}, {"NumUsers", jobs.totals_by_owner().size()},
  };
}

}  // namespace

classad::ad ad_for_requirements(const queue_settings& settings, const job_table& jobs, std::int64_t now) {
  if (settings.site->requirements.empty()) return {};
  classad::ad own = totals_of_server(settings, jobs);
  own.set_parent(facts_of_server(settings, now));
  return own;
}

server_report describe_server(const queue_settings& settings, const job_table& jobs, std::int64_t now) {
  const shared_ad common = facts_of_server(settings, now);
  const auto described = [&](const classad::ad& own) {
    classad::ad whole = own;
    whole.set_parent(common);
    return share(std::move(whole));
  };
  server_report report{described(totals_of_server(settings, jobs))};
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
