#include <fmt/format.h>

#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/rules.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

// NOLINTNEXTLINE(readability-function-size): it is one table.
std::span<const plain_command> plain_commands() {
  using enum plain_command::kind;
  static constexpr plain_command known[] = {
      // Names and logs.
      {"batch_name", "JobBatchName", unquoted},
      {"batch_id", "JobBatchId", unquoted},
      {"description", "JobDescription", text},
      {"jobset", "JobSetName", unquoted},
      {"project_name", "ProjectName", text},
      {"log", "UserLog", path},
      {"log_xml", "UserLogUseXML", boolean},
      {"dagman_log", "DAGManNodesLog", path},
      {"dag_node_name", "DAGNodeName", text},
      {"dagman_job_id", "DAGManJobId", integer},
      {"submit_event_notes", "SubmitEventNotes", text},
      {"submit_event_user_notes", "SubmitEventUserNotes", text},
      {"submit_event_notes_attrs", "SubmitEventNotesAttrs", text},
      {"job_ad_information_attrs", "JobAdInformationAttrs", text},
      {"ulog_execute_attrs", "UserLogExecuteEventAttrs", text},
      {"job_machine_attrs", "JobMachineAttrs", text},
      {"job_machine_attrs_history_length", "JobMachineAttrsHistoryLength", integer},
      {"match_list_length", "LastMatchListLength", integer},
      {"notify_user", "NotifyUser", text},
      {"email_attributes", "EmailAttributes", list},
      {"manifest", "ManifestDesired", boolean},
      {"manifest_dir", "ManifestDir", text},
      {"starter_debug", "JobStarterDebug", unquoted},
      {"starter_log", "JobStarterLog", path},

      // Policies.
      {"priority", "JobPrio", integer, "prio"},
      {"periodic_hold", "PeriodicHold", expression},
      {"periodic_hold_reason", "PeriodicHoldReason", expression},
      {"periodic_hold_subcode", "PeriodicHoldSubCode", expression},
      {"periodic_release", "PeriodicRelease", expression},
      {"periodic_remove", "PeriodicRemove", expression},
      {"periodic_vacate", "PeriodicVacate", expression},
      {"on_exit_hold", "OnExitHold", expression},
      {"on_exit_hold_reason", "OnExitHoldReason", expression},
      {"on_exit_hold_subcode", "OnExitHoldSubCode", expression},
      {"on_evict_checks", "TransformOnEvict", list},
      {"leave_in_queue", "LeaveJobInQueue", expression},
      {"allowed_job_duration", "AllowedJobDuration", expression},
      {"allowed_execute_duration", "AllowedExecuteDuration", expression},
      {"kill_sig_timeout", "KillSigTimeout", integer},
      {"want_graceful_removal", "WantGracefulRemoval", expression},
      {"job_max_vacate_time", "JobMaxVacateTime", expression},
      {"max_job_retirement_time", "MaxJobRetirementTime", expression},
      {"keep_claim_idle", "KeepClaimIdle", expression},
      {"next_job_start_delay", "NextJobStartDelay", expression},
      {"max_idle", "JobMaterializeMaxIdle", expression, "materialize_max_idle"},
      {"max_materialize", "JobMaterializeLimit", expression},
      {"noop_job", "IsNoopJob", expression},
      {"noop_job_exit_code", "NoopJobExitCode", expression},
      {"noop_job_exit_signal", "NoopJobExitSignal", expression},
      {"skip_if_dataflow", "SkipIfDataflow", boolean},
      {"cron_minute", "CronMinute", text},
      {"cron_hour", "CronHour", text},
      {"cron_day_of_month", "CronDayOfMonth", text},
      {"cron_month", "CronMonth", text},
      {"cron_day_of_week", "CronDayOfWeek", text},
      {"deferral_time", "DeferralTime", expression},

      // The job's process.
      {"remote_initialdir", "RemoteIwd", text},
      {"coresize", "CoreSize", integer, "core_size"},
      {"stack_size", "StackSize", expression},
      {"run_as_owner", "RunAsOwner", boolean},
      {"load_profile", "LoadProfile", boolean},
      {"primary_unix_group", "PrimaryUnixGroup", text},
      {"mount_under_scratch", "MountUnderScratch", unquoted},
      {"want_job_networking", "WantJobNetworking", boolean},
      {"want_io_proxy", "WantIOProxy", boolean},
      {"encrypt_execute_directory", "EncryptExecuteDirectory", boolean},
      {"WantParallelScheduling", "WantParallelScheduling", boolean},
      {"tool_daemon_cmd", "ToolDaemonCmd", text},
      {"tool_daemon_arguments", "ToolDaemonArgs", text, "tool_daemon_args"},
      {"tool_daemon_input", "ToolDaemonInput", text},
      {"tool_daemon_output", "ToolDaemonOutput", text},
      {"tool_daemon_error", "ToolDaemonError", text},
      {"suspend_job_at_exec", "SuspendJobAtExec", boolean},

      // Transfers.
      {"preserve_relative_paths", "PreserveRelativePaths", boolean},
      {"output_destination", "OutputDestination", unquoted},
      {"output_directory", "OutputDirectory", path},
      {"transfer_plugins", "TransferPlugins", unquoted},
      {"transfer_common_input", "CommonInputFiles", unquoted},
      {"public_input_files", "PublicInputFiles", text},
      {"max_transfer_input_mb", "MaxTransferInputMB", expression},
      {"max_transfer_output_mb", "MaxTransferOutputMB", expression},
      {"encrypt_input_files", "EncryptInputFiles", text},
      {"encrypt_output_files", "EncryptOutputFiles", text},
      {"dont_encrypt_input_files", "DontEncryptInputFiles", text},
      {"dont_encrypt_output_files", "DontEncryptOutputFiles", text},
      {"checkpoint_exit_code", "SuccessCheckpointExitCode", integer},
      {"checkpoint_destination", "CheckpointDestination", text},
      {"transfer_checkpoint_files", "TransferCheckpoint", unquoted},
      {"erase_output_and_error_on_restart", "EraseOutputAndErrorOnRestart", boolean},
      {"aws_region", "AWSRegion", text},
      {"aws_access_key_id_file", "EC2AccessKeyId", text, "s3_access_key_id_file"},
      {"aws_secret_access_key_file", "EC2SecretAccessKey", text, "s3_secret_access_key_file"},
      {"gs_access_key_id_file", "EC2AccessKeyId", text},
      {"gs_secret_access_key_file", "EC2SecretAccessKey", text},
      {"delegate_job_gsi_credentials_lifetime", "DelegateJobGSICredentialsLifetime", integer},

      // Containers.
      {"docker_network_type", "DockerNetworkType", text},
      {"docker_pull_policy", "DockerPullPolicy", text},
      {"docker_override_entrypoint", "DockerOverrideEntrypoint", boolean},
      {"docker_send_credentials", "DockerSendCredentials", boolean},
      {"container_target_dir", "ContainerTargetDir", unquoted},
      {"container_is_common", "ContainerIsCommon", boolean},
      {"transfer_container", "TransferContainer", boolean},
  };
  return known;
}

void set_plain(job_draft& job, const plain_command& known) {
  using enum plain_command::kind;
  const spellings names{known.name, known.attribute, known.alias.empty() ? known.name : known.alias};
  if (known.type == boolean) {
    if (const auto truth = job.boolean(names)) job.set(known.attribute, *truth);
    return;
  }
  if (known.type == integer) {
    if (const auto number = job.integer(names)) job.set(known.attribute, *number);
    return;
  }
  const auto given = job.find(names);
  if (!given) return;
  if (known.type == expression) {
    job.set(known.attribute, job.expression(*given));
  } else if (known.type == list) {
    job.set(known.attribute, fmt::to_string(fmt::join(split_list(given->text), ",")));
  } else if (known.type == path) {
    warn_of_odd_path(job, *given);
    job.set(known.attribute, path_from(job.text_of("Iwd"), given->text));
  } else {
    job.set(known.attribute, known.type == unquoted ? given->unquoted() : given->text);
  }
}

void accept_idle_commands(job_draft& job) {
  for (const char* name : {"machine_count", "copy_to_spool", "allow_arguments_v1", "allow_environment_v1",
                           "rendezvousdir", "interactive_executable", "interactive_args"}) {
    job.macros().read(name).is_command = true;
  }
  const auto skip = job.find({"skip_filechecks"});
  if (skip && !iequals(skip->text, "warn") && job.boolean({"skip_filechecks"}).value_or(false)) {
    job.warn(*skip, "this has no effect: the server checks a job's files and folders");
  }
}

}  // namespace troupe::submit
