#pragma once

#include "runtime/classad/name.hpp"

// The attributes that actors read or write in more than one place, interned once.
namespace troupe::actors::attr {

// Of any ad.
inline const classad::name my_type{"MyType"};
inline const classad::name target_type{"TargetType"};
inline const classad::name name{"Name"};
inline const classad::name machine{"Machine"};
inline const classad::name my_address{"MyAddress"};
inline const classad::name requirements{"Requirements"};
inline const classad::name rank{"Rank"};
inline const classad::name condor_version{"CondorVersion"};
inline const classad::name condor_platform{"CondorPlatform"};

// What a job is.
inline const classad::name cluster_id{"ClusterId"};
inline const classad::name proc_id{"ProcId"};
inline const classad::name global_job_id{"GlobalJobId"};
inline const classad::name owner{"Owner"};
inline const classad::name user{"User"};
inline const classad::name q_date{"QDate"};
inline const classad::name total_submit_procs{"TotalSubmitProcs"};
inline const classad::name accounting_group{"AccountingGroup"};
inline const classad::name job_universe{"JobUniverse"};
inline const classad::name job_prio{"JobPrio"};
inline const classad::name cmd{"Cmd"};
inline const classad::name iwd{"Iwd"};
inline const classad::name remote_iwd{"RemoteIwd"};
inline const classad::name in{"In"};
inline const classad::name out{"Out"};
inline const classad::name err{"Err"};
inline const classad::name user_log{"UserLog"};
inline const classad::name request_cpus{"RequestCpus"};
inline const classad::name request_memory{"RequestMemory"};
inline const classad::name request_disk{"RequestDisk"};
inline const classad::name job_lease_duration{"JobLeaseDuration"};
inline const classad::name nice_user{"NiceUser"};

// Its files.
inline const classad::name should_transfer_files{"ShouldTransferFiles"};
inline const classad::name when_to_transfer_output{"WhenToTransferOutput"};
inline const classad::name file_system_domain{"FileSystemDomain"};
inline const classad::name transfer_executable{"TransferExecutable"};
inline const classad::name transfer_input{"TransferInput"};
inline const classad::name transfer_output{"TransferOutput"};
inline const classad::name transfer_output_remaps{"TransferOutputRemaps"};
inline const classad::name transfer_in{"TransferIn"};
inline const classad::name transfer_out{"TransferOut"};
inline const classad::name transfer_err{"TransferErr"};
inline const classad::name stream_out{"StreamOut"};
inline const classad::name stream_err{"StreamErr"};
inline const classad::name preserve_relative_paths{"PreserveRelativePaths"};
inline const classad::name success_exit_code{"JobSuccessExitCode"};

// Its policy.
inline const classad::name periodic_hold{"PeriodicHold"};
inline const classad::name periodic_release{"PeriodicRelease"};
inline const classad::name periodic_remove{"PeriodicRemove"};
inline const classad::name periodic_vacate{"PeriodicVacate"};
inline const classad::name on_exit_hold{"OnExitHold"};
inline const classad::name on_exit_remove{"OnExitRemove"};
inline const classad::name timer_remove{"TimerRemove"};
inline const classad::name leave_job_in_queue{"LeaveJobInQueue"};
inline const classad::name allowed_job_duration{"AllowedJobDuration"};
inline const classad::name allowed_execute_duration{"AllowedExecuteDuration"};
inline const classad::name job_materialize_limit{"JobMaterializeLimit"};
inline const classad::name kill_sig{"KillSig"};
inline const classad::name hold_kill_sig{"HoldKillSig"};
inline const classad::name remove_kill_sig{"RemoveKillSig"};
inline const classad::name job_max_vacate_time{"JobMaxVacateTime"};
inline const classad::name kill_sig_timeout{"KillSigTimeout"};

// Its state.
inline const classad::name job_status{"JobStatus"};
inline const classad::name last_job_status{"LastJobStatus"};
inline const classad::name entered_current_status{"EnteredCurrentStatus"};
inline const classad::name awaits_turn{"AwaitsTurn"};
inline const classad::name hold_reason{"HoldReason"};
inline const classad::name hold_reason_code{"HoldReasonCode"};
inline const classad::name hold_reason_sub_code{"HoldReasonSubCode"};
inline const classad::name last_hold_reason{"LastHoldReason"};
inline const classad::name last_hold_reason_code{"LastHoldReasonCode"};
inline const classad::name last_hold_reason_sub_code{"LastHoldReasonSubCode"};
inline const classad::name num_holds{"NumHolds"};
inline const classad::name release_reason{"ReleaseReason"};
inline const classad::name last_release_reason{"LastReleaseReason"};
inline const classad::name remove_reason{"RemoveReason"};

// Its runs.
inline const classad::name remote_host{"RemoteHost"};
inline const classad::name last_remote_host{"LastRemoteHost"};
inline const classad::name num_shadow_starts{"NumShadowStarts"};
inline const classad::name num_job_starts{"NumJobStarts"};
inline const classad::name num_job_completions{"NumJobCompletions"};
inline const classad::name job_run_count{"JobRunCount"};
inline const classad::name job_start_date{"JobStartDate"};
inline const classad::name job_current_start_date{"JobCurrentStartDate"};
inline const classad::name job_current_start_executing_date{"JobCurrentStartExecutingDate"};
inline const classad::name shadow_bday{"ShadowBday"};
inline const classad::name completion_date{"CompletionDate"};
inline const classad::name cpus_provisioned{"CpusProvisioned"};
inline const classad::name memory_provisioned{"MemoryProvisioned"};
inline const classad::name disk_provisioned{"DiskProvisioned"};
inline const classad::name exit_by_signal{"ExitBySignal"};
inline const classad::name exit_code{"ExitCode"};
inline const classad::name exit_signal{"ExitSignal"};
inline const classad::name exit_status{"ExitStatus"};

// What it used.
inline const classad::name remote_wall_clock_time{"RemoteWallClockTime"};
inline const classad::name last_remote_wall_clock_time{"LastRemoteWallClockTime"};
inline const classad::name committed_time{"CommittedTime"};
inline const classad::name remote_user_cpu{"RemoteUserCpu"};
inline const classad::name remote_sys_cpu{"RemoteSysCpu"};
inline const classad::name cumulative_remote_user_cpu{"CumulativeRemoteUserCpu"};
inline const classad::name cumulative_remote_sys_cpu{"CumulativeRemoteSysCpu"};
inline const classad::name cpus_usage{"CpusUsage"};
inline const classad::name resident_set_size{"ResidentSetSize"};
inline const classad::name memory_usage{"MemoryUsage"};
inline const classad::name image_size{"ImageSize"};
inline const classad::name disk_usage{"DiskUsage"};
inline const classad::name bytes_sent{"BytesSent"};
inline const classad::name bytes_recvd{"BytesRecvd"};

// Of machines and slots.
inline const classad::name cpus{"Cpus"};
inline const classad::name memory{"Memory"};
inline const classad::name disk{"Disk"};
inline const classad::name consumption_cpus{"ConsumptionCpus"};
inline const classad::name consumption_memory{"ConsumptionMemory"};
inline const classad::name consumption_disk{"ConsumptionDisk"};
inline const classad::name start{"Start"};

}  // namespace troupe::actors::attr
