#include "runtime/submit/support.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "runtime/submit/container_request.hpp"
#include "runtime/submit/grid.hpp"
#include "runtime/submit/job_urls.hpp"
#include "runtime/submit/universe.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

/// Which values of an attribute ask for its feature. `undefined` never does.
enum class asks : std::uint8_t {
  /// Any but false, zero and the empty string.
  if_set,
  always,
  if_false,
};

struct feature {
  const char* attribute;
  /// What sets the attribute.
  std::string_view command;
  /// What Troupe lacks; or for a warning, what happens instead.
  std::string_view remark;
  asks when = asks::if_set;
};

constexpr std::string_view containers = "containers without a named image";
constexpr std::string_view credentials = "credentials";
constexpr std::string_view timed_starts = "timed starts";

constexpr feature missing_features[] = {
    {"SingularityJob", "+SingularityJob", containers},
    {"WantOS", "+WantOS", containers},
    {"REQUIRED_OS", "+REQUIRED_OS", containers},
    {"ContainerServiceNames", "container_service_names", "forwarding a container's ports"},
    {"CheckpointExitCode", "+CheckpointExitCode", "this older name of checkpoint_exit_code", asks::always},
    {"WantCheckpointSignal", "+WantCheckpointSignal", "periodic signals to take a checkpoint"},
    {"CheckpointDestination", "checkpoint_destination", "checkpoints at a URL"},
    {"x509userproxy", "x509userproxy", credentials},
    {"ScitokensFile", "use_scitokens", credentials},
    {"OAuthServicesNeeded", "use_oauth_services", credentials},
    {"SendCredential", "+SendCredential", credentials},
    {"DockerSendCredentials", "docker_send_credentials", credentials},
    {"EC2AccessKeyId", "aws_access_key_id_file", credentials},
    {"EC2SecretAccessKey", "aws_secret_access_key_file", credentials},
    {"CronMinute", "cron_minute", timed_starts, asks::always},
    {"CronHour", "cron_hour", timed_starts, asks::always},
    {"CronDayOfMonth", "cron_day_of_month", timed_starts, asks::always},
    {"CronMonth", "cron_month", timed_starts, asks::always},
    {"CronDayOfWeek", "cron_day_of_week", timed_starts, asks::always},
    {"DeferralTime", "deferral_time", timed_starts, asks::always},
    {"WantParallelScheduling", "+WantParallelScheduling", "jobs that span machines"},
    {"OutputDirectory", "output_directory", "a folder for all outputs"},
    {"CommonInputFiles", "transfer_common_input", "inputs that jobs share"},
    {"PublicInputFiles", "public_input_files", "inputs through a web cache"},
    {"EncryptExecuteDirectory", "encrypt_execute_directory", "encrypted sandboxes"},
    {"MountUnderScratch", "mount_under_scratch", "private mounts"},
    {"WantJobNetworking", "want_job_networking", "cutting a job off from the network", asks::if_false},
    {"PrimaryUnixGroup", "primary_unix_group", "choosing a job's group"},
    {"WantIOProxy", "want_io_proxy", "Chirp"},
    {"ToolDaemonCmd", "tool_daemon_cmd", "tool daemons"},
    {"SuspendJobAtExec", "suspend_job_at_exec", "tool daemons"},
    {"PreCmd", "+PreCmd", "commands around a job"},
    {"PostCmd", "+PostCmd", "commands around a job"},
    {"IsNoopJob", "noop_job", "jobs that end without running"},
    {"SkipIfDataflow", "skip_if_dataflow", "jobs that end without running"},
    {"StackSize", "stack_size", "setting the size of a job's stack"},
};

constexpr std::string_view no_limit = "the limit is not enforced";
constexpr std::string_view no_encryption = "files that cross between nodes are always encrypted";
constexpr std::string_view no_extra_attributes = "events carry no extra attributes";
constexpr std::string_view never_evicted = "a job is not evicted for using more disk than it requested";

constexpr feature idle_features[] = {
    {"UserLogUseXML", "log_xml", "the log is in the classic text form"},
    {"NextJobStartDelay", "next_job_start_delay", "jobs start as soon as they can"},
    {"MaxTransferInputMB", "max_transfer_input_mb", no_limit},
    {"MaxTransferOutputMB", "max_transfer_output_mb", no_limit},
    {"CoreSize", "coresize", no_limit, asks::always},
    {"RetryRequestDisk", "retry_request_disk", never_evicted},
    {"TransformOnEvict", "on_evict_checks", "an evicted job stays as it was"},
    {"EncryptInputFiles", "encrypt_input_files", no_encryption},
    {"EncryptOutputFiles", "encrypt_output_files", no_encryption},
    {"JobAdInformationAttrs", "job_ad_information_attrs", no_extra_attributes},
    {"UserLogExecuteEventAttrs", "ulog_execute_attrs", no_extra_attributes},
    {"SubmitEventNotesAttrs", "submit_event_notes_attrs", no_extra_attributes},
    {"JobMachineAttrs", "job_machine_attrs", "a job's ad keeps no attributes of its machines"},
    {"LastMatchListLength", "match_list_length", "a job's ad keeps no list of its machines"},
    {"ManifestDesired", "manifest", "no manifest is written"},
    {"ManifestDir", "manifest_dir", "no manifest is written"},
    {"JobStarterLog", "starter_log", "there is no starter"},
    {"JobStarterDebug", "starter_debug", "there is no starter"},
    {"DAGManNodesLog", "dagman_log", "events go only to `log`"},
    {"WantGracefulRemoval", "want_graceful_removal", "a job always gets its soft signal first",
     asks::if_false},
    {"JobSetName", "jobset", "there are no job sets"},
    {"StreamIn", "stream_input", "the input is read when the job starts"},
    {"RunAsOwner", "run_as_owner", "the node decides which account runs a job", asks::if_false},
};

class feature_index {
public:
  explicit feature_index(std::span<const feature> features) {
    for (const feature& each : features) by_attribute_.emplace(each.attribute, &each);
  }

  /// The feature that `given` asks for, if any.
  const feature* asked_by(const classad::attribute& given) const {
    const auto found = by_attribute_.find(given.name);
    if (found == by_attribute_.end()) return nullptr;
    // An expression may come to any value later.
    const classad::value* literal = given.expr.literal();
    return literal == nullptr || is_request(*literal, found->second->when) ? found->second : nullptr;
  }

private:
  static bool is_request(const classad::value& given, asks when) {
    if (given.is_undefined() || given == classad::value("")) return false;
    return when == asks::always || given.as_bool().value_or(true) == (when == asks::if_set);
  }

  std::unordered_map<classad::name, const feature*> by_attribute_;
};

std::string lack(std::string_view request, std::string_view what) {
  return fmt::format("the job uses {}, and Troupe does not support {} yet", request, what);
}

std::optional<std::string> lack_of_universe(const classad::expr& given) {
  const auto number = given.literal() != nullptr ? given.literal()->as_integer() : std::nullopt;
  if (!number) return "JobUniverse must be a number";
  const auto asked = universe_numbered(*number);
  if (asked == universe::vanilla || asked == universe::local || asked == universe::scheduler ||
      asked == universe::grid)
    return std::nullopt;
  return fmt::format(
      "the job uses the {} universe, and Troupe runs only vanilla, local, scheduler and grid jobs",
      asked ? std::string(name_of(*asked)) : fmt::format("unknown ({})", *number));
}

std::optional<std::string> lack_in_grid(const classad::ad& job) {
  static const classad::name job_universe{"JobUniverse"};
  static const classad::name resource{"GridResource"};
  static const classad::name queue{"BatchQueue"};
  static const classad::name options{"BatchExtraSubmitArgs"};
  const auto number = job.integer(job_universe);
  const auto is_grid = [](std::optional<std::int64_t> asked) {
    return asked == static_cast<int>(universe::grid);
  };
  if (job.parent() && is_grid(number) != is_grid(job.parent()->integer(job_universe)))
    return "grid jobs cannot share a cluster with jobs of another universe";
  if (number && !is_grid(number)) return std::nullopt;
  if (number && job.boolean("WantFTOnCheckpoint").value_or(false))
    return "a grid job cannot take checkpoints";
  try {
    if (job.find_own(resource) || job.find_own(job_universe)) {
      if (!job.string(resource)) return "a grid job needs a grid_resource";
      parse_grid_resource(*job.string(resource));
    }
    if (job.find_own(queue)) parse_batch_queue(job.string(queue).value_or(""));
    if (job.find_own(options)) parse_sbatch_options(job.string(options).value_or(""));
  } catch (const input_error& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> unsupported(const classad::ad& job) {
  static const classad::name job_universe{"JobUniverse"};
  static const feature_index missing(missing_features);
  if (const classad::expr* given = job.find_own(job_universe)) {
    if (auto message = lack_of_universe(*given)) return message;
  }
  if (auto message = lack_in_grid(job)) return message;
  if (auto message = lack_in_container(job)) return message;
  // The table's order decides, so that a job gets the same message in every process.
  const feature* first = nullptr;
  for (const classad::attribute& given : job) {
    const feature* asked = missing.asked_by(given);
    if (asked != nullptr && (first == nullptr || asked < first)) first = asked;
  }
  if (first != nullptr) return lack(first->command, first->remark);
  for (const classad::attribute& given : job) {
    if (auto message = fault_in_urls(job, given.name)) return message;
  }
  return std::nullopt;
}

std::vector<std::string> without_effect(const classad::ad& job) {
  static const feature_index idle(idle_features);
  std::vector<std::string> warnings;
  for (const classad::attribute& given : job) {
    if (const feature* asked = idle.asked_by(given)) {
      warnings.push_back(fmt::format("{} has no effect: {}", asked->command, asked->remark));
    }
  }
  static const classad::name when{"WhenToTransferOutput"};
  if (job.find_own(when) && iequals(job.string(when).value_or(""), "ON_EXIT_OR_EVICT") &&
      job.contains("GridResource"))
    warnings.emplace_back(
        "ON_EXIT_OR_EVICT acts as ON_EXIT: an evicted grid job starts again with its inputs alone");
  return warnings;
}

}  // namespace troupe::submit
