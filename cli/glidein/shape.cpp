#include "cli/glidein/shape.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/execute/machine_settings.hpp"
#include "cli/bridge/program.hpp"
#include "cli/bridge/slurm_client.hpp"
#include "runtime/config/audit.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli::glidein {

namespace {

constexpr const char* node_configuration = R"(DAEMON_LIST = MASTER STARTD
NUM_CPUS = {cpus}
MEMORY = {memory}
STARTD_NOCLAIM_SHUTDOWN = {idle}
KILLING_TIMEOUT = {killing}
STARTD_DETECT_GPUS = false
IsGlidein = true
STARTD_ATTRS = IsGlidein GLIDEIN_Name GLIDEIN_ToRetire GLIDEIN_ToDie
START = {whose}time() < GLIDEIN_ToRetire && \
  time() + (TARGET.AllowedExecuteDuration ?: TARGET.AllowedJobDuration ?: TARGET.MaxRuntime ?: 0) <= GLIDEIN_ToDie
)";

/// The shell outlives Slurm's SIGTERM, to clear the node's folder away.
constexpr const char* pilot_script = R"(#!/bin/sh
began=$(date +%s)
_CONDOR_JOIN_CODE=$(cat {code_file}) && rm {code_file} || exit
home=$(mktemp -d) || exit
trap 'rm -rf "$home"' EXIT
trap : TERM
printf %s {configuration} >"$home/troupe.conf" || exit
export _CONDOR_JOIN_CODE TROUPE_CONFIG="$home/troupe.conf" _CONDOR_LOCAL_DIR="$home" \
  _CONDOR_STARTD_NAME="glidein_$SLURM_JOB_ID" _CONDOR_GLIDEIN_Name="\"$SLURM_JOB_NAME\"" \
  _CONDOR_GLIDEIN_ToRetire=$((began + {retires_after})) _CONDOR_GLIDEIN_ToDie=$((began + {dies_after}))
timeout --foreground --preserve-status {dies_after} {program} node
status=$?
cat "$home/log/MasterLog"
exit $status
)";

}  // namespace

std::int64_t shape::dies_after() const {
  return seconds - std::min<std::int64_t>(120, seconds / 4);
}

std::vector<std::string> shape::sbatch_options() const {
  std::vector<std::string> options = sbatch_extras;
  options.insert(options.end(),
                 {"--nodes=1", "--ntasks=1", fmt::format("--cpus-per-task={}", cpus),
                  fmt::format("--mem={}", memory_mib), slurm::time_option(seconds), "--no-requeue"});
  return options;
}

std::string shape::configuration() const {
  const std::string whose =
      owner.empty() ? "" : fmt::format("TARGET.Owner =?= {} && ", to_string(classad::value(owner)));
  std::string text = fmt::format(node_configuration, fmt::arg("cpus", cpus), fmt::arg("memory", memory_mib),
                                 fmt::arg("idle", idle_seconds),
                                 fmt::arg("killing", (seconds - dies_after()) / 2), fmt::arg("whose", whose));
  if (!owner.empty())
    text += fmt::format("UID_DOMAIN = {}\nFILESYSTEM_DOMAIN = {}\n", uid_domain, filesystem_domain);
  for (const std::string& line : knobs) text += line + '\n';
  return text;
}

std::string shape::script(const std::filesystem::path& program,
                          const std::filesystem::path& code_file) const {
  return fmt::format(pilot_script, fmt::arg("code_file", shell_word(code_file.native())),
                     fmt::arg("configuration", shell_word(configuration())),
                     fmt::arg("retires_after", retires_after()), fmt::arg("dies_after", dies_after()),
                     fmt::arg("program", shell_word(program.native())));
}

classad::ad shape::guess_slot() const {
  // Until a glidein has come, nobody knows its disk, and it shares no domain that the configuration does not
  // name.
  const auto node = config::settings::from_text(
      "DISK = 1000000000\nUID_DOMAIN = glidein\nFILESYSTEM_DOMAIN = glidein\n" + configuration(), "STARTD");
  if (const auto refused = config::audit(node).refused; !refused.empty())
    throw input_error(refused.front().message);
  return *actors::execute::configure_machine(node, {.host = "glidein"}).ad;
}

classad::ad shape::renewed(classad::ad slot, std::int64_t now) const {
  actors::set_resources(slot, {slot.integer("TotalCpus").value_or(0), slot.integer("TotalMemory").value_or(0),
                               slot.integer("TotalDisk").value_or(0)});
  slot.update({{"GLIDEIN_ToRetire", now + retires_after()},
               {"GLIDEIN_ToDie", now + dies_after()},
               {"Requirements", classad::reference_to("Start")}});
  return slot;
}

}  // namespace troupe::cli::glidein
