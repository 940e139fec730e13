#include "actors/queue/policy/site_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/policy/letter.hpp"
#include "actors/queue/server/admission.hpp"
#include "actors/queue/state/job_table.hpp"
#include "runtime/dag/attributes.hpp"
#include "runtime/submit/job_paths.hpp"

namespace troupe::actors::queue {

namespace {

/// The names in FAMILY_NAMES whose FAMILY_NAME has a value. One that is set to nothing is switched off, and
/// one that is not set at all is a slip that would leave jobs unchecked.
std::vector<std::string> members_of(const config::settings& knobs, const std::string& family) {
  const std::string list = family + "_NAMES";
  std::vector<std::string> names;
  config::name_set seen{"NAMES"};
  for (std::string& name : knobs.list(list)) {
    if (!seen.insert(name).second) continue;
    const std::string knob = fmt::format("{}_{}", family, name);
    const auto set = knobs.definition_of(knob);
    if (!set || set->where.file == "<Default>") knobs.reject(list, knob + " is not defined");
    if (!trim(set->value).empty()) names.push_back(std::move(name));
  }
  return names;
}

classad::expr site_expression(const config::settings& knobs, const std::string& knob) {
  return knobs.expression(knob).value_or(classad::expr());
}

std::vector<system_rule> system_rules(const config::settings& knobs, const std::string& family) {
  std::vector<std::string> sources = members_of(knobs, family);
  for (std::string& name : sources) name.insert(0, family + '_');
  sources.push_back(family);
  std::vector<system_rule> rules;
  for (const std::string& knob : sources) {
    classad::expr test = site_expression(knobs, knob);
    if (test.literal() && !test.literal()->is_true()) continue;
    // It would quietly give its default for every user.
    if (to_lower(to_string(test)).find("usermap(") != std::string::npos)
      knobs.reject(knob, "userMap() has no maps here; let a job transform put its value into an attribute");
    rules.push_back({knob, std::move(test), site_expression(knobs, knob + "_REASON"),
                     site_expression(knobs, knob + "_SUBCODE")});
  }
  return rules;
}

std::vector<classad::name> attributes_listed(const config::settings& knobs, const std::string& knob) {
  std::vector<classad::name> names;
  for (const std::string& list : {knob, "SYSTEM_" + knob}) {
    for (const std::string& name : knobs.list(list)) {
      if (!classad::is_identifier(name)) knobs.reject(list, fmt::format("'{}' is no attribute's name", name));
      names.emplace_back(name);
    }
  }
  if (std::ranges::count(names, attr::requirements) > 0) names.push_back(usual_requirements);
  return names;
}

std::optional<std::int64_t> limit_in(const config::settings& knobs, std::string_view knob,
                                     std::int64_t least) {
  return knobs.defined(knob) ? std::optional(knobs.integer(knob, least)) : std::nullopt;
}

mail_settings mail_in(const config::settings& knobs) {
  const bool is_sendmail = knobs.defined("SENDMAIL");
  const std::string_view knob = is_sendmail ? "SENDMAIL" : "MAIL";
  if (!knobs.defined(knob)) return {};
  const std::string_view domain = knobs.defined("EMAIL_DOMAIN") ? "EMAIL_DOMAIN" : "UID_DOMAIN";
  mail_settings mail{knobs.string(knob), is_sendmail, knobs.string(domain), knobs.string("MAIL_FROM"),
                     one_line(knobs.string("EMAIL_SIGNATURE"))};
  if (!mail.program.starts_with('/')) knobs.reject(knob, "it must be the full path of a program");
  if (!is_mail_address("user@" + mail.domain))
    knobs.reject(domain, "mail needs a domain such as example.org");
  if (one_line(mail.sender) != mail.sender) knobs.reject("MAIL_FROM", "it must be one line");
  return mail;
}

}  // namespace

site_policy::site_policy(const config::settings& knobs)
    : periodic{system_rules(knobs, "SYSTEM_PERIODIC_HOLD"), system_rules(knobs, "SYSTEM_PERIODIC_RELEASE"),
               system_rules(knobs, "SYSTEM_PERIODIC_REMOVE"), system_rules(knobs, "SYSTEM_PERIODIC_VACATE")},
      maps(knobs),
      immutable_attributes(attributes_listed(knobs, "IMMUTABLE_JOB_ATTRS")),
      protected_attributes(attributes_listed(knobs, "PROTECTED_JOB_ATTRS")),
      most_jobs(limit_in(knobs, "MAX_JOBS_SUBMITTED", 0)),
      most_jobs_of_owner(limit_in(knobs, "MAX_JOBS_PER_OWNER", 0)),
      most_running(limit_in(knobs, "MAX_JOBS_RUNNING", std::numeric_limits<int>::min())),
      mail(mail_in(knobs)) {
  std::vector<classad::name> fixed = server_attributes();
  fixed.insert(fixed.end(), {dag::attr::is_workflow, dag::attr::workflow_id, dag::attr::node_index,
                             submit::spool_attribute});
  const std::vector<std::string> names = members_of(knobs, "JOB_TRANSFORM");
  transform_names = to_lower(fmt::to_string(fmt::join(names, ",")));
  std::string all_rules;
  for (const std::string& name : names) {
    all_rules += transforms.emplace_back(knobs, "JOB_TRANSFORM_" + name, fixed).text_with_knobs();
  }
  for (const std::string& name : members_of(knobs, "SUBMIT_REQUIREMENT")) {
    const std::string knob = "SUBMIT_REQUIREMENT_" + name;
    const std::string warns = knob + "_IS_WARNING";
    requirements.push_back({name, site_expression(knobs, knob), site_expression(knobs, knob + "_REASON"),
                            knobs.defined(warns) && knobs.boolean(warns)});
    all_rules += knobs.string(knob) + knobs.string(knob + "_REASON");
  }
  all_rules = to_lower(all_rules);
  reads_cluster_id =
      all_rules.find("clusterid") != std::string::npos || all_rules.find("globaljobid") != std::string::npos;
}

std::optional<refusal> site_policy::lack_of_room(const job_table& jobs, const std::string& owner,
                                                 std::int64_t count, arrivals arriving, bool is_node) const {
  const auto refuse = [&](std::string_view whose, std::int64_t present, std::string_view knob,
                          std::int64_t most) {
    // A node's workflow tries again, unless its own job and these could never be in the queue together.
    return refusal{is_node && count < most ? refusal::kind::unavailable : refusal::kind::forbidden,
                   fmt::format("The queue holds {} jobs{}, and {} more would pass {}, which is {}", present,
                               whose, count, knob, most)};
  };
  if (most_jobs_of_owner) {
    const auto own = jobs.totals_by_owner().find(owner);
    const std::int64_t present = arriving.own + (own == jobs.totals_by_owner().end() ? 0 : own->second.sum());
    if (present + count > *most_jobs_of_owner)
      return refuse(" of " + owner, present, "MAX_JOBS_PER_OWNER", *most_jobs_of_owner);
  }
  const std::int64_t present = arriving.all + jobs.totals().sum();
  if (most_jobs && present + count > *most_jobs) return refuse("", present, "MAX_JOBS_SUBMITTED", *most_jobs);
  return std::nullopt;
}

std::optional<refusal> site_policy::objection_to(const change_jobs& command) const {
  const auto is_changed = [&](const classad::name& name) {
    return command.action == job_action::edit
               ? command.attributes.contains(name)
               : command.action == job_action::adjust_priority && name == attr::job_prio;
  };
  if (const auto found = std::ranges::find_if(immutable_attributes, is_changed);
      found != immutable_attributes.end()) {
    return refusal{refusal::kind::forbidden,
                   fmt::format("The attribute {} cannot be edited: see IMMUTABLE_JOB_ATTRS", found->text())};
  }
  if (const auto found = std::ranges::find_if(protected_attributes, is_changed);
      found != protected_attributes.end() && !command.by.admin) {
    return refusal{
        refusal::kind::forbidden,
        fmt::format("Only an admin may edit the attribute {}: see PROTECTED_JOB_ATTRS", found->text())};
  }
  if (command.action != job_action::edit || mail.program.empty()) return std::nullopt;
  if (auto fault = fault_in_recipients(command.attributes))
    return refusal{refusal::kind::invalid, std::move(*fault)};
  return std::nullopt;
}

}  // namespace troupe::actors::queue
