#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <string_view>

#include "runtime/submit/job_draft.hpp"

// The meaning of each submit command. cluster_builder.cpp gives the order in which these rules run.
namespace troupe::submit {

/// The description lacks `executable`, perhaps through a typo.
struct no_executable : std::exception {};

// program_rules.cpp: what runs, and how.
void set_universe(job_draft& job);
void set_folder(job_draft& job);
void set_executable(job_draft& job);
void set_arguments(job_draft& job);
void set_environment(job_draft& job);

// file_rules.cpp: what goes in and comes out.
void warn_of_odd_path(job_draft& job, const command& given);
void set_input(job_draft& job);
void set_output(job_draft& job);
void set_error(job_draft& job);
void set_file_lists(job_draft& job);
void set_transfer_mode(job_draft& job);
/// Looks at every input, so it runs for the first job only.
void set_sizes(job_draft& job);

// job_urls.cpp. A rule apart, so that `output = $(Process)` does not have each job's requirements built anew.
void set_url_schemes(job_draft& job);

// resource_rules.cpp: what a job asks of a machine.
void set_cpus(job_draft& job);
void set_memory(job_draft& job);
void set_disk(job_draft& job);
void set_size_estimates(job_draft& job);
void set_gpus(job_draft& job);
/// For a macro whose name starts with `request_` or `require_`.
void set_custom_resource(job_draft& job, const macro& defined);

// policy_rules.cpp: how the queue treats a job.
void set_starting_values(job_draft& job);
/// SUBMIT_ATTRS. Commands replace a plain entry; only `+Attr` replaces one that is listed as `+Attr`.
void set_site_defaults(job_draft& job);
void set_site_overrides(job_draft& job);
void set_hold(job_draft& job);
void set_notification(job_draft& job);
void set_retries(job_draft& job);
void set_kill_signals(job_draft& job);
void set_lease(job_draft& job);
void set_concurrency_limits(job_draft& job);
void set_accounting(job_draft& job);
/// For a macro whose name starts with `MY.`.
void set_custom_attribute(job_draft& job, const macro& defined);

// foreign_rules.cpp: grid jobs, containers, and what only a dry run shows, since `unsupported` refuses it.

/// Whether a grid job is for Slurm or its kin.
bool goes_to_batch_system(job_draft& job);
void set_container(job_draft& job);
void set_credentials(job_draft& job);
void set_universe_details(job_draft& job);
void set_deferral(job_draft& job);

// requirement_rules.cpp: these see the whole job.
void set_rank(job_draft& job);
void set_gpu_requirements(job_draft& job);
void set_requirements(job_draft& job);

// plain_commands.cpp: commands that each set one attribute.
struct plain_command {
  enum class kind : std::uint8_t {
    expression,
    text,
    /// Text, without any double quotes around it.
    unquoted,
    /// Words, joined by commas.
    list,
    /// Made absolute from `initialdir`.
    path,
    boolean,
    integer,
  };

  std::string_view name;
  /// Also a spelling of the command.
  std::string_view attribute;
  kind type;
  /// A third spelling.
  std::string_view alias = {};
};

/// Those of every universe.
std::span<const plain_command> plain_commands();
void set_plain(job_draft& job, const plain_command& known);
/// Accepts the commands that change nothing in Troupe or, in its universes, in HTCondor.
void accept_idle_commands(job_draft& job);

}  // namespace troupe::submit
