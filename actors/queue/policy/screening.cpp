#include "actors/queue/policy/screening.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/server/admission.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::queue {

namespace {

/// In steps of evaluation.
constexpr std::int64_t screening_step_work = 60'000;
/// On average, with room for transforms that try patterns on every name.
constexpr std::int64_t most_steps_for_a_job = 10 * classad::max_steps_for_an_ad;
constexpr const char* too_costly_to_screen =
    "The jobs' expressions are too costly for the site's transforms and submit requirements";
constexpr std::int64_t work_of_a_job = 10;
constexpr std::int64_t work_of_a_transform = 2000;

classad::ad with_scope_names(classad::ad server) {
  static const classad::ad scopes{{"SCHEDD", classad::parse_expr("MY")},
                                  {"JOB", classad::parse_expr("TARGET")}};
  server.update(scopes);
  return server;
}

/// Throws for the first requirement that refuses the job. The last that warns sets `warning`.
void check_requirements(const site_policy& site, const classad::ad& server, const classad::ad& job,
                        std::int64_t now, std::string& warning) {
  const classad::user_map_scope maps(site.maps);
  for (const submit_requirement& each : site.requirements) {
    const std::optional<bool> is_met = classad::evaluate(each.test, server, &job, now).as_bool();
    if (is_met == true) continue;
    std::string reason = one_line(classad::evaluate(each.reason, server, &job, now).text().substr(0, 1000));
    if (reason.empty()) {
      reason = fmt::format("Submit requirement {} {}: {}", each.name,
                           is_met ? "not met" : "is neither true nor false", to_string(each.test));
    }
    if (!each.is_warning) throw input_error(reason);
    warning = std::move(reason);
  }
}

classad::ad differences_from(const classad::ad& common, const classad::ad& whole) {
  std::vector<classad::attribute> own;
  for (const classad::attribute& each : whole) {
    if (const classad::expr* shared = common.find(each.name); !shared || *shared != each.expr)
      own.push_back(each);
  }
  for (const classad::attribute& each : common) {
    if (!whole.contains(each.name)) own.push_back({each.name, {}});
  }
  return classad::ad(std::move(own));
}

/// A fact that a transform has made too costly for the server gets its value now, as by EVALSET.
void settle_costly_facts(const classad::ad& before, classad::ad& job, std::int64_t now,
                         submit::footprint& touched) {
  for (const classad::name& fact : fact_attributes()) {
    const classad::expr* given = before.find(fact);
    const classad::expr* made = job.find(fact);
    if (!made || made->literal() || (given && *given == *made) || !is_too_costly(job, fact)) continue;
    const classad::closure reach = classad::closure_of(job, {&fact, 1});
    if (!reach.stable || reach.open_ended) continue;
    for (const classad::name& read : reach.own) touched.add(read);
    for (const classad::name& missing : reach.target) touched.add(missing);
    job.set(fact, job.evaluate(fact, nullptr, now));
  }
}

}  // namespace

screening::screening(const site_policy& site, submit_jobs& request, classad::ad server, std::int64_t now)
    : site_(site), request_(request), server_(with_scope_names(std::move(server))), now_(now) {
  classad::ad first = request.cluster_ad;
  if (request.reserved_cluster) first.set(attr::cluster_id, *request.reserved_cluster);
  if (!site.transforms.empty()) first.set(site_transforms, site.transform_names);
  original_ = share(first);
  first.set(attr::proc_id, 0);
  request.cluster_ad = transformed(std::move(first), touched_);
  request.cluster_ad.erase(attr::proc_id);
  common_ = share(request.cluster_ad);
}

classad::ad screening::transformed(classad::ad job, submit::footprint& touched) const {
  const classad::user_map_scope maps(site_.maps);
  const classad::expr domain = *job.find(attr::file_system_domain);
  const classad::ad facts = job.projected(fact_attributes());
  for (const submit::transform& each : site_.transforms) each.apply(job, now_, touched);
  fill_defaults(job, domain);
  settle_costly_facts(facts, job, now_, touched);
  return job;
}

bool screening::differs_for_transforms(const classad::ad& job) {
  return !site_.transforms.empty() && std::ranges::any_of(job, [this](const classad::attribute& own) {
    return touched_.includes(own.name);
  });
}

bool screening::advance() {
  const classad::work_meter evaluation;
  for (std::int64_t work = 0; work + evaluation.steps() < screening_step_work; work += work_of_a_job) {
    if (next_ == request_.jobs.size()) return true;
    classad::ad& job = request_.jobs[next_];
    job.set(attr::proc_id, next_++);
    if (differs_for_transforms(job)) {
      job.set_parent(original_);
      submit::footprint unused;
      job = differences_from(*common_, transformed(job.flattened(), unused));
      work += work_of_a_transform * std::ssize(site_.transforms);
    }
    job.set_parent(common_);
    check_requirements(site_, server_, job, now_, warning_);
  }
  steps_spent_ += evaluation.steps();
  if (steps_spent_ > classad::max_evaluation_steps + most_steps_for_a_job * static_cast<std::int64_t>(next_))
    throw input_error(too_costly_to_screen);
  return false;
}

void screen_parcel(const site_policy& site, const job_parcel& arrived, const classad::ad& server,
                   std::int64_t now) {
  // Applying a transform again need not give the same job.
  if (!site.transforms.empty() && arrived.cluster_ad.string(site_transforms) != site.transform_names) {
    throw input_error(fmt::format(
        "they have not been through its JOB_TRANSFORM_NAMES ({}); submit them there", site.transform_names));
  }
  if (site.requirements.empty()) return;
  const shared_ad common = share(arrived.cluster_ad);
  const classad::ad scopes = with_scope_names(server);
  std::string warning;
  const classad::work_meter evaluation;
  std::int64_t allowed = classad::max_evaluation_steps;
  for (classad::ad job : arrived.jobs) {
    job.set_parent(common);
    check_requirements(site, scopes, job, now, warning);
    allowed += most_steps_for_a_job;
    if (evaluation.steps() > allowed) throw input_error(too_costly_to_screen);
  }
}

}  // namespace troupe::actors::queue
