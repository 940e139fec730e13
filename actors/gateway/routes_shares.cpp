#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "actors/gateway/job_lookup.hpp"
#include "actors/gateway/job_states.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/requests.hpp"
#include "actors/gateway/routes.hpp"
#include "actors/protocol/attributes.hpp"
#include "actors/protocol/share_messages.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {

namespace {

std::string json_ads(const std::vector<shared_ad>& ads) {
  std::vector<std::string> objects;
  std::ranges::transform(ads, std::back_inserter(objects), [](const shared_ad& ad) { return to_json(*ad); });
  return fmt::format("[{}]", fmt::join(objects, ",\n"));
}

// Why a job waits.

net::response explanation_reply(const classad::ad& job, const job_explained& why) {
  return {200,
          fmt::format(R"({{"job":"{}.{}","state":"{}","summary":{},"evidence":{},"remedy":{},"stuck":{}}})"
                      "\n",
                      job.integer(attr::cluster_id).value_or(0), job.integer(attr::proc_id).value_or(0),
                      state_word(job), net::json_string(why.summary), json_texts(why.evidence),
                      net::json_string(why.remedy), why.stuck)};
}

void explain_found(conversation& talk, const shared_ad& job) {
  if (const auto own = explain_by_state(*job)) return talk.reply(explanation_reply(*job, *own));
  const std::string user = job->string(attr::user).value_or("");
  const std::size_t at = std::min(user.rfind('@'), user.size());
  const std::string submitter =
      job->string(attr::accounting_group).value_or(user.substr(0, at)) + user.substr(at);
  talk.ask<job_explained>(
      talk.stage()->facts().negotiator, explain_job{submitter, job},
      [job](conversation& resumed, job_explained& why) {
        const auto knobs = resumed.stage()->configured().for_subsystem("SCHEDD");
        if (const auto most = knobs.find("MAX_JOBS_RUNNING"))
          why.evidence.push_back("Its server starts no job while MAX_JOBS_RUNNING run: " + *most);
        resumed.reply(explanation_reply(*job, why));
      });
}

void get_why(conversation& talk) {
  const job_id id = parse_one_job(path_segment(talk.request(), 2));
  with_job(talk, {id.cluster, id.proc},
           [](conversation& resumed, const classad::ad& job) { explain_found(resumed, share(job)); });
}

// Quotas.

void ask_quotas(conversation& talk, find_quotas question) {
  talk.ask<quotas_found>(
      talk.stage()->facts().negotiator, std::move(question),
      [](conversation& resumed, const quotas_found& found) {
        resumed.reply(
            {200, fmt::format("{{\"pool_size\":{},\"warnings\":{},\"groups\":{}}}\n", found.pool_size,
                              json_texts(found.warnings), json_ads(found.groups))});
      });
}

void get_quotas(conversation& talk) {
  ask_quotas(talk, {});
}

/// Only plain assignments reach the negotiator, so that a trial can make it include or expand nothing.
void post_quota_trial(conversation& talk) {
  const json_object body = json_object::parse(talk.request().body);
  body.allow_only({"knobs"});
  const auto knobs = body.objects("knobs");
  if (!knobs) throw input_error(R"("knobs" must list the configuration as {"name", "value"} objects)");
  std::string configuration;
  for (const classad::ad& each : *knobs) {
    const json_object knob(each);
    knob.allow_only({"name", "value"});
    const std::string name = knob.text("name").value_or("");
    const std::string value = one_line(knob.text("value").value_or(""));
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-';
    };
    if (name.empty() || !std::ranges::all_of(name, is_plain)) {
      throw input_error(fmt::format("'{:.200}' cannot be the name of a knob", name));
    }
    if (value.find('$') != std::string::npos || trim(value).ends_with('\\')) {
      throw input_error(fmt::format("the value of {:.200} must be one line with its macros expanded", name));
    }
    configuration += fmt::format("{} = {}\n", name, value);
  }
  ask_quotas(talk, {std::move(configuration)});
}

// Priorities.

address accountant_of(const conversation& talk) {
  return {talk.stage()->facts().negotiator.node, names::accountant};
}

void get_priorities(conversation& talk) {
  talk.ask<accounts_found>(
      accountant_of(talk), find_accounts{}, [](conversation& resumed, const accounts_found& found) {
        resumed.reply({200, fmt::format("{{\"accounts\":{}}}\n", json_ads(found.accounts))});
      });
}

struct account_verb {
  std::string_view name;
  account_action action;
  /// Of its value. Empty if it takes none.
  std::optional<double> least;
  bool can_be_leased = false;
};

constexpr account_verb account_verbs[] = {
    {"set_factor", account_action::set_factor, 1, true},
    {"set_floor", account_action::set_floor, 0, true},
    {"set_ceiling", account_action::set_ceiling, -1, true},
    {"cancel_factor_lease", account_action::cancel_factor_lease},
    {"cancel_floor_lease", account_action::cancel_floor_lease},
    {"cancel_ceiling_lease", account_action::cancel_ceiling_lease},
    {"set_priority", account_action::set_priority, 0},
    {"set_usage", account_action::set_usage, 0},
    {"set_first_use", account_action::set_first_use, 0},
    {"set_last_use", account_action::set_last_use, 0},
    {"reset_usage", account_action::reset_usage},
    {"reset_all_usage", account_action::reset_all_usage},
    {"delete", account_action::erase},
};

double read_account_value(const classad::ad& members, const account_verb& verb) {
  constexpr double most = 1e15;
  const auto value = members.real("value");
  if (!verb.least) {
    if (members.contains("value")) throw input_error(fmt::format("{} takes no value", verb.name));
    return 0;
  }
  if (!value || !(*value >= *verb.least && *value <= most)) {
    throw input_error(fmt::format("{} needs a value from {} to {:g}", verb.name, *verb.least, most));
  }
  const bool is_weight =
      verb.action == account_action::set_floor || verb.action == account_action::set_ceiling;
  if (is_weight && *value != std::floor(*value))
    throw input_error(fmt::format("{} needs a whole number", verb.name));
  return *value;
}

change_account read_account_change(std::string_view text) {
  constexpr std::size_t longest_name = 1000;
  const classad::ad members = classad::parse_json_ad(text);
  const json_object body(members);
  body.allow_only({"action", "submitter", "value", "duration"});
  const std::string action = body.text("action").value_or("");
  const auto* verb = std::ranges::find(account_verbs, action, &account_verb::name);
  if (verb == std::end(account_verbs)) throw input_error(fmt::format("there is no action '{:.200}'", action));

  change_account change{verb->action, body.text("submitter").value_or(""), read_account_value(members, *verb),
                        body.integer("duration", 1, std::numeric_limits<int>::max()).value_or(0)};
  if (change.lease_seconds != 0 && !verb->can_be_leased) {
    throw input_error("only a factor, a floor or a ceiling can be set for a duration");
  }
  const std::string& name = change.submitter;
  if (verb->action == account_action::reset_all_usage) {
    if (!name.empty()) throw input_error("reset_all_usage takes no submitter");
  } else if (name.find('@') == std::string::npos || name.size() > longest_name || one_line(name) != name) {
    throw input_error(fmt::format("'{:.200}' is no submitter; give the full name, as in user@domain", name));
  }
  return change;
}

void post_priorities(conversation& talk) {
  if (!talk.by().admin) return talk.reply(net::error_response(403, "only an admin may change priorities"));
  if (!talk.stage()->facts().roles.overlaps({role::schedd, role::collector, role::negotiator})) {
    return talk.reply(net::error_response(403, "priorities are changed on the manager or on a submit node"));
  }
  change_account change = read_account_change(talk.request().body);
  change.user = talk.by().user;
  talk.ask<account_changed>(accountant_of(talk), std::move(change),
                            [](conversation& resumed, const account_changed&) {
                              resumed.reply({200, "{}\n"});
                            });
}

}  // namespace

std::vector<route> share_routes() {
  return {
      {"GET", "/v1/jobs/*/why", get_why, {}, need::queue},
      {"GET", "/v1/quotas", get_quotas},
      {"POST", "/v1/quotas/trial", post_quota_trial, {}, need::acquaintance},
      {"GET", "/v1/priorities", get_priorities},
      {"POST", "/v1/priorities", post_priorities},
  };
}

}  // namespace troupe::actors::gateway
