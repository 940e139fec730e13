#include "actors/queue/server/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/claim/file_plan.hpp"
#include "actors/queue/claim/idle_jobs.hpp"
#include "actors/queue/job/job.hpp"
#include "actors/queue/job/work_limits.hpp"
#include "actors/queue/policy/letter.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "actors/shares/group_tree.hpp"
#include "runtime/submit/container_request.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/support.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::queue {

namespace {

using need = process::path_check::need;
using name_list = std::vector<classad::name>;

bool sets_any(const classad::ad& differences, const name_list& names) {
  return std::ranges::any_of(
      differences, [&](const classad::attribute& own) { return std::ranges::count(names, own.name) > 0; });
}

/// Gathers the distinct paths that jobs depend on.
class path_list {
public:
  void add_folder_and_log_of(const classad::ad& job) {
    add(need::folder, job.string(attr::iwd).value_or(""), "initialdir");
    add(need::log, log_path(job), "log");
  }

  void add_for(const classad::ad& job) {
    add_folder_and_log_of(job);
    const std::string iwd = job.string(attr::iwd).value_or("");
    const auto here = [&](const classad::name& transferred) {
      return job.boolean(transferred).value_or(true);
    };
    if (here(attr::transfer_in)) add(need::readable, standard_file(job, attr::in), "input");
    if (here(attr::transfer_out)) add(need::writable, standard_file(job, attr::out), "output");
    if (here(attr::transfer_err)) add(need::writable, standard_file(job, attr::err), "error");
    if (here(attr::transfer_executable) &&
        iequals(job.string(attr::should_transfer_files).value_or(""), "YES")) {
      add(need::readable, submit::path_from(iwd, job.string(attr::cmd).value_or("")), "executable");
    }
    for (const std::string& entry : submit::parse_file_list(job.string(attr::transfer_input).value_or(""))) {
      add(need::readable, submit::path_from(iwd, entry), "transfer_input_files");
    }
  }

  /// The attributes that `add_for` reads.
  static const name_list& sources() {
    static const name_list names{
        attr::iwd,           attr::user_log, attr::in,           attr::transfer_in, attr::out,
        attr::transfer_out,  attr::err,      attr::transfer_err, attr::cmd,         attr::transfer_executable,
        attr::transfer_input};
    return names;
  }

  std::vector<process::path_check> checks;

private:
  void add(need wanted, const std::string& path, const char* role) {
    const bool known_now = !path.empty() && path.find("$$(") == std::string::npos;
    if (known_now && seen_.emplace(wanted, path).second) checks.push_back({wanted, path, role});
  }

  std::set<std::pair<need, std::string>> seen_;
};

/// What each job adds to the allowance for reading the files and priorities of many.
constexpr std::int64_t admission_steps_for_a_job = 500;

/// The server would take such an attribute for missing.
void refuse_if_costly(const classad::ad& ad, const classad::name& name) {
  if (std::ranges::count(fact_attributes(), name) > 0 && is_too_costly(ad, name))
    throw input_error(fmt::format("{} takes more than {} steps to evaluate", name.text(), attribute_steps));
}

/// Looks at the ad's own attributes only.
void check_own_attributes(const classad::ad& ad) {
  if (const auto missing = submit::unsupported(ad)) throw input_error(*missing);
  for (const auto& [name, content] : ad) {
    if (!classad::is_identifier(name.text()))
      throw input_error(fmt::format("'{}' cannot be the name of an attribute", name.text()));
    if (!content.literal()) refuse_if_costly(ad, name);
    if (content.literal() && content.literal()->text().find('\0') != std::string_view::npos) {
      throw input_error(fmt::format("{} holds a NUL byte", name.text()));
    }
  }
  if (ad.find_own(attr::iwd) && !ad.string(attr::iwd).value_or("").starts_with('/')) {
    throw input_error("Iwd must be an absolute path");
  }
  if (ad.find_own(attr::cmd) && ad.string(attr::cmd).value_or("").empty() && !submit::asks_for_container(ad))
    throw input_error("Cmd must name the executable");
  if (const classad::expr* status = ad.find_own(attr::job_status)) {
    if (*status != static_cast<int>(job_status::idle) && *status != static_cast<int>(job_status::held)) {
      throw input_error("JobStatus must be 1 (idle) or 5 (held)");
    }
  }
  if (ad.find_own(attr::transfer_output_remaps))
    submit::parse_remaps(ad.string(attr::transfer_output_remaps).value_or(""));
}

/// An expression could name one group today and another after an edit of what it reads.
void check_group(const classad::ad& ad, const std::string& owner, const queue_settings& settings) {
  const classad::expr* named = ad.find_own(attr::accounting_group);
  if (!named || (named->literal() && named->literal()->is_undefined())) return;
  const std::string_view group = named->literal() ? named->literal()->text() : "";
  if (group.empty() || one_line(group) != group) {
    throw input_error("AccountingGroup must be one line of text in quotes, such as \"physics.ada\"");
  }
  if (const auto cause = settings.groups->refusal(owner, group)) throw input_error(*cause);
}

/// Returns the warning for a job that asks for mail which this server cannot send.
std::optional<std::string> check_mail(const classad::ad& job, const queue_settings& settings) {
  if (!asks_for_mail(job)) return std::nullopt;
  if (settings.site->mail.program.empty())
    return "notification has no effect: the server has no MAIL program";
  if (const auto fault = fault_in_recipients(job)) throw input_error(*fault);
  return std::nullopt;
}

/// Makes the limit a plain number, and marks the jobs that are past it.
void cap_active_jobs(submit_jobs& request, std::int64_t now) {
  const classad::expr* given = request.cluster_ad.find(attr::job_materialize_limit);
  if (!given || *given == classad::expr() || is_workflow(request.cluster_ad)) return;
  const auto limit = request.cluster_ad.integer(attr::job_materialize_limit, nullptr, now);
  if (!limit) throw input_error("max_materialize must be a number");
  std::int64_t places = std::clamp<std::int64_t>(*limit, 0, std::numeric_limits<int>::max());
  request.cluster_ad.set(attr::job_materialize_limit, places);
  if (places == 0) return;
  for (classad::ad& job : request.jobs) {
    job.erase(attr::job_materialize_limit);
    const bool is_idle = job.integer(attr::job_status) == static_cast<int>(job_status::idle);
    if (!is_idle || places-- <= 0) job.set(attr::awaits_turn, true);
  }
}

void complete_cluster_ad(submit_jobs& request, const queue_settings& settings, std::int64_t now) {
  classad::ad& ad = request.cluster_ad;
  for (const classad::name& name : server_attributes()) ad.erase(name);
  fill_defaults(ad, settings.filesystem_domain);
  ad.update({
      {attr::my_type, "Job"},
      {attr::owner, request.by.user},
      {attr::user, request.by.user + '@' + settings.uid_domain},
      {attr::q_date, now},
      {attr::entered_current_status, now},
      {attr::total_submit_procs, request.jobs.size()},
      {attr::global_job_id,
       classad::parse_expr(fmt::format(R"(strcat({}, "#", ClusterId, ".", ProcId, "#", QDate))",
                                       to_string(classad::value(settings.name))))},
  });
}

}  // namespace

const std::vector<classad::name>& server_attributes() {
  static const name_list names{attr::cluster_id,
                               attr::proc_id,
                               attr::owner,
                               attr::user,
                               attr::q_date,
                               attr::global_job_id,
                               attr::my_type,
                               attr::total_submit_procs,
                               engaged_since,
                               "GridHandOver",
                               attr::remote_host,
                               attr::cpus_provisioned,
                               attr::memory_provisioned,
                               attr::disk_provisioned,
                               attr::num_shadow_starts,
                               attr::entered_current_status,
                               home_server_node,
                               moving_to,
                               site_transforms,
                               attr::awaits_turn};
  return names;
}

const std::vector<classad::name>& fact_attributes() {
  static const name_list names = [] {
    name_list all{attr::iwd,   attr::user_log, attr::job_lease_duration, attr::success_exit_code,
                  "AcctGroup", "AcctGroupUser"};
    all.insert(all.end(), priority_attributes().begin(), priority_attributes().end());
    return all;
  }();
  return names;
}

bool is_too_costly(const classad::ad& job, const classad::name& fact) {
  const classad::work_allowance allowance(attribute_steps);
  job.evaluate(fact);
  return allowance.is_used_up();
}

std::optional<refusal> check_submitter(const caller& by, const queue_settings& settings) {
  const node_identity& node = settings.node;
  if (node.has_root && !settings.personal) {
    if (by.user != "root") return std::nullopt;
    return refusal{refusal::kind::forbidden,
                   "A configured pool does not run jobs as root. Submit as an ordinary user."};
  }
  if (by.user == node.account) return std::nullopt;
  return refusal{
      refusal::kind::forbidden,
      fmt::format("This node would run the jobs of {} with the rights of {}, so only {} may submit here.",
                  by.user, node.account, node.account)};
}

void fill_defaults(classad::ad& job, const classad::expr& filesystem_domain) {
  for (const classad::name& required : {attr::cmd, attr::iwd}) {
    if (!job.contains(required))
      throw input_error(fmt::format("The cluster's ad has no {}", required.text()));
  }
  static const classad::ad defaults{
      {attr::job_status, static_cast<int>(job_status::idle)},
      {attr::job_universe, 5},
      {attr::job_prio, 0},
      {attr::requirements, true},
      {attr::target_type, "Machine"},
      {attr::num_job_starts, 0},
      {attr::num_job_completions, 0},
      {attr::remote_wall_clock_time, 0.0},
      {"CumulativeSuspensionTime", 0},
      {attr::exit_status, 0},
  };
  for (const auto& [name, content] : defaults) {
    if (!job.contains(name)) job.set(name, content);
  }
  if (!job.contains(attr::file_system_domain)) job.set(attr::file_system_domain, filesystem_domain);
}

void complete(submit_jobs& request, const queue_settings& settings, std::int64_t now) {
  if (request.jobs.empty()) throw input_error("A submission needs at least one job");
  complete_cluster_ad(request, settings, now);
  for (classad::ad& job : request.jobs) {
    if (!sets_any(job, server_attributes())) continue;
    for (const classad::name& name : server_attributes()) job.erase(name);
  }
}

admitted admit(submit_jobs& request, const queue_settings& settings, std::int64_t now) {
  check_own_attributes(request.cluster_ad);
  check_group(request.cluster_ad, request.by.user, settings);

  const shared_ad common = share(request.cluster_ad);
  path_list paths;
  bool common_paths_listed = false;
  std::optional<std::string> warning;
  classad::work_allowance allowance(classad::max_evaluation_steps);
  for (std::size_t proc = 0; proc < request.jobs.size(); ++proc) {
    allowance.extend(admission_steps_for_a_job);
    classad::ad& job = request.jobs[proc];
    job.set_parent(common);
    try {
      check_own_attributes(job);
      check_group(job, request.by.user, settings);
      if (!warning) warning = check_mail(job, settings);
    } catch (const input_error& fault) {
      if (!allowance.is_used_up())
        throw input_error(fmt::format("Job {} of the submission: {}", proc, fault.what()));
    }
    if (sets_any(job, path_list::sources()) || !std::exchange(common_paths_listed, true)) paths.add_for(job);
    if (allowance.is_used_up())
      throw input_error("The expressions for the jobs' files and priorities are too costly");
  }
  cap_active_jobs(request, now);
  return {std::move(paths.checks), std::move(warning)};
}

void admit_edit(const classad::ad& attributes) {
  if (attributes.empty()) throw input_error("An edit needs an attribute to set");
  for (const auto& [name, content] : attributes) {
    if (name == attr::job_status || name == attr::job_universe ||
        std::ranges::count(server_attributes(), name) > 0) {
      throw input_error(fmt::format("The attribute {} cannot be edited", name.text()));
    }
  }
  // Under the server's own limit, a costly value would pass unchecked.
  const classad::step_limit in_full(classad::max_evaluation_steps);
  const classad::work_allowance allowance(batch_steps);
  check_own_attributes(attributes);
  if (allowance.is_used_up()) throw input_error("The new values are too costly to check");
  if (const classad::expr* limit = attributes.find(attr::job_materialize_limit)) {
    if (!limit->literal() || !limit->literal()->as_integer())
      throw input_error("JobMaterializeLimit must be a plain number");
  }
}

void admit_group_change(const change_jobs& command, const queue_settings& settings) {
  if (command.action != job_action::edit || command.by.admin) return;
  check_group(command.attributes, command.by.user, settings);
}

std::optional<std::string> foreign_domain(const std::string& uid_domain, const queue_settings& settings) {
  if (iequals(uid_domain, settings.uid_domain)) return std::nullopt;
  return fmt::format("{} has the UID_DOMAIN {}, and these jobs' owners are of {}", settings.name,
                     settings.uid_domain, uid_domain);
}

std::string admit_parcel(const job_parcel& arrived, const queue_settings& settings) {
  if (const auto cause = foreign_domain(arrived.uid_domain, settings)) throw input_error(*cause);
  const auto number_in = [](const classad::ad& ad, const classad::name& name) {
    const classad::expr* found = ad.find(name);
    const auto number = found && found->literal() ? ad.integer(name).value_or(-1) : -1;
    return number <= std::numeric_limits<int>::max() ? number : -1;
  };
  const shared_ad common = share(arrived.cluster_ad);
  std::string owner = common->string(attr::owner).value_or("");
  bool sound = number_in(*common, attr::cluster_id) > 0 && !arrived.jobs.empty() && !owner.empty() &&
               !owner.starts_with('.') && owner.find('/') == std::string::npos &&
               common->string(attr::iwd).value_or("").starts_with('/');
  std::set<std::int64_t> procs;
  for (classad::ad job : arrived.jobs) {
    job.set_parent(common);
    const std::int64_t proc = number_in(job, attr::proc_id);
    const std::int64_t status = number_in(job, attr::job_status);
    sound = sound && proc >= 0 && job.find_own(attr::proc_id) && procs.insert(proc).second && status >= 1 &&
            status <= 5 && (status != static_cast<int>(job_status::running) || is_workflow(*common));
  }
  if (!sound) throw input_error("their ads are malformed");
  if (const auto refused = check_submitter({owner}, settings)) throw input_error(refused->cause);
  return owner;
}

std::vector<process::path_check> paths_needed_by(const job_parcel& arrived) {
  const shared_ad common = share(arrived.cluster_ad);
  path_list paths;
  const classad::work_allowance allowance(classad::max_evaluation_steps +
                                          admission_steps_for_a_job * std::ssize(arrived.jobs));
  for (classad::ad job : arrived.jobs) {
    job.set_parent(common);
    paths.add_folder_and_log_of(job);
  }
  return std::move(paths.checks);
}

}  // namespace troupe::actors::queue
