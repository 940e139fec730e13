#include "actors/execute/launch.hpp"

#include <algorithm>
#include <climits>
#include <csignal>

#include "actors/protocol/attributes.hpp"
#include "runtime/submit/arguments.hpp"
#include "runtime/submit/signals.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::execute {

namespace {

std::vector<std::string> job_environment(const start_attempt& attempt, const classad::ad& slot,
                                         const launch_settings& machine) {
  const std::string sandbox(process::sandbox_marker);
  const std::string slot_name = slot.string(attr::name).value_or("");
  const std::string cpus = std::to_string(resources_of(slot).cpus);
  const std::string& folder = attempt.paths.working_folder;

  // Later entries win: the job may choose its thread counts and temporary folder, but not where its ads are.
  std::vector<std::string> entries;
  constexpr std::size_t usual_entries = 32;
  entries.reserve(usual_entries);
  for (const std::string& variable : machine.thread_variables) entries.push_back(variable + '=' += cpus);
  for (const char* variable : {"TMPDIR=", "TMP=", "TEMP="}) entries.push_back(variable + sandbox);
  std::vector<std::string> asked = submit::environment_of(*attempt.job_ad, sandbox);
  std::ranges::move(asked, std::back_inserter(entries));
  entries.insert(entries.end(), {
                                    "BATCH_SYSTEM=HTCondor",
                                    "_CONDOR_SCRATCH_DIR=" + sandbox,
                                    "_CONDOR_JOB_AD=" + sandbox + "/.job.ad",
                                    "_CONDOR_MACHINE_AD=" + sandbox + "/.machine.ad",
                                    "_CONDOR_JOB_IWD=" + (folder.empty() ? sandbox : folder),
                                    "_CONDOR_SLOT=" + slot_name.substr(0, slot_name.find('@')),
                                });
  machine.devices.append_to(entries, slot);
  if (!asked.empty()) submit::drop_repeated_variables(entries);
  return entries;
}

}  // namespace

launch_settings::launch_settings(const config::settings& knobs, const node_identity& node)
    : thread_variables(knobs.list("STARTER_NUM_THREADS_ENV_VARS")),
      renice(knobs.expression("JOB_RENICE_INCREMENT").value_or(0)),
      allows_terminals(knobs.expression("ENABLE_SSH_TO_JOB").value_or(true)),
      limits(knobs, node),
      containers(knobs, node),
      uid_domain(knobs.string("UID_DOMAIN")) {
  attributes.update(limits.attributes);
  attributes.update(containers.attributes);
  // A personal pool has no network to spare.
  if (!knobs.personal())
    inputs.cache_bytes = knobs.integer("INPUT_CACHE_MAX_BYTES", 0, std::int64_t{1} << 60);
  inputs.url_patience_s = static_cast<int>(knobs.integer("URL_TRANSFER_TIMEOUT", 1, 1'000'000));
  urls.patience_s = inputs.url_patience_s;
  if (!node.has_root || knobs.personal()) return;
  const std::int64_t first = knobs.integer("SLOT_UID_FIRST", 1, INT_MAX);
  slot_uids = {static_cast<uid_t>(first), static_cast<uid_t>(knobs.integer("SLOT_UID_LAST", first, INT_MAX))};
}

std::string job_account(const request_claim& request, const launch_settings& machine) {
  if (!machine.slot_uids) return request.owner;
  if (request.owner == "root") throw input_error("a configured pool does not run root's jobs");
  const bool is_known = iequals(request.uid_domain, machine.uid_domain);
  return process::job_account_name(is_known ? request.owner : "", *machine.slot_uids);
}

process::run_job launch_order(const start_attempt& attempt, const classad::ad& slot,
                              const launch_settings& machine, classad::moment now) {
  const job_paths& paths = attempt.paths;
  const auto nice = classad::evaluate(machine.renice, *attempt.job_ad, &slot, now).as_integer().value_or(0);
  process::run_job order{.attempt = attempt.attempt,
                         .executable = paths.executable,
                         .arguments = submit::arguments_of(*attempt.job_ad),
                         .environment = job_environment(attempt, slot, machine),
                         .working_folder = paths.working_folder,
                         .input = paths.input,
                         .output = paths.output,
                         .error = paths.error,
                         .stream_output = paths.stream_output,
                         .stream_error = paths.stream_error,
                         .has_inputs = paths.has_inputs,
                         .nice = static_cast<int>(std::clamp<std::int64_t>(nice, 0, 19))};
  static const classad::name connect_timeout{"InteractiveConnectTimeout"};
  if (const auto seconds = attempt.job_ad->integer(connect_timeout))
    order.awaits_terminal_ms = 1000 * std::clamp<std::int64_t>(*seconds, 1, 1'000'000);
  if (paths.has_inputs) {
    order.inputs = machine.inputs;
    order.inputs.user = attempt.job_ad->string(attr::user).value_or("");
  }
  order.terms = paths.terms;
  if (paths.terms.urls) {
    order.terms.urls = machine.urls;
    std::ranges::copy(paths.terms.urls->plugins, std::back_inserter(order.terms.urls->plugins));
  }
  order.arguments.insert(order.arguments.begin(), paths.executable);
  order.limits = limits_for(*attempt.job_ad, slot, machine.limits, now);
  add_container(order, *attempt.job_ad, slot, machine.containers, now);
  return order;
}

process::stop_job stop_order(const classad::ad& job, stop_reason why, duration longest) {
  if (why == stop_reason::vacate_fast) return {SIGKILL, 0};
  std::optional<int> signal;
  if (why == stop_reason::hold) signal = submit::signal_of(job, attr::hold_kill_sig);
  if (why == stop_reason::remove) signal = submit::signal_of(job, attr::remove_kill_sig);
  if (!signal) signal = submit::signal_of(job, attr::kill_sig);

  const std::int64_t most = std::chrono::duration_cast<std::chrono::seconds>(longest).count();
  const auto asked =
      job.integer(attr::job_max_vacate_time).value_or(job.integer(attr::kill_sig_timeout).value_or(most));
  return {signal.value_or(SIGTERM), 1000 * std::clamp<std::int64_t>(asked, 0, most)};
}

}  // namespace troupe::actors::execute
