#include <fmt/format.h>

#include <array>

#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/rules.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

std::span<const plain_command> grid_commands() {
  using enum plain_command::kind;
  static constexpr plain_command known[] = {
      {"grid_resource", "GridResource", text},
      {"arc_application", "ArcApplication", text},
      {"arc_data_staging", "ArcDataStaging", text},
      {"arc_resources", "ArcResources", text},
      {"arc_rte", "ArcRte", text},
      {"azure_admin_key", "AzureAdminKey", text},
      {"azure_admin_username", "AzureAdminUsername", text},
      {"azure_auth_file", "AzureAuthFile", path},
      {"azure_image", "AzureImage", text},
      {"azure_location", "AzureLocation", text},
      {"azure_size", "AzureSize", text},
      {"batch_extra_submit_args", "BatchExtraSubmitArgs", text},
      {"batch_project", "BatchProject", text},
      {"batch_queue", "BatchQueue", text},
      {"batch_runtime", "BatchRuntime", expression},
      {"cloud_label_names", "CloudLabelNames", list},
      {"ec2_access_key_id", "EC2AccessKeyId", path},
      {"ec2_ami_id", "EC2AmiID", text},
      {"ec2_availability_zone", "EC2AvailabilityZone", text},
      {"ec2_block_device_mapping", "EC2BlockDeviceMapping", text},
      {"ec2_ebs_volumes", "EC2ElasticBlockStorageVolumes", text},
      {"ec2_elastic_ip", "EC2ElasticIp", text},
      {"ec2_iam_profile_arn", "EC2IamProfileArn", text},
      {"ec2_iam_profile_name", "EC2IamProfileName", text},
      {"ec2_instance_type", "EC2InstanceType", text},
      {"ec2_keypair", "EC2KeyPair", text},
      {"ec2_keypair_file", "EC2KeyPairFile", path},
      {"ec2_parameter_names", "EC2ParamNames", list},
      {"ec2_secret_access_key", "EC2SecretAccessKey", path},
      {"ec2_security_groups", "EC2SecurityGroups", text},
      {"ec2_security_ids", "EC2SecurityIDs", text},
      {"ec2_spot_price", "EC2SpotPrice", text},
      {"ec2_tag_names", "EC2TagNames", list},
      {"ec2_user_data", "EC2UserData", text},
      {"ec2_user_data_file", "EC2UserDataFile", path},
      {"ec2_vpc_ip", "EC2VpcIp", text},
      {"ec2_vpc_subnet", "EC2VpcSubnet", text},
      {"gce_account", "GceAccount", text},
      {"gce_auth_file", "GceAuthFile", path},
      {"gce_image", "GceImage", text},
      {"gce_json_file", "GceJsonFile", text},
      {"gce_machine_type", "GceMachineType", text},
      {"gce_metadata", "GceMetadata", text},
      {"gce_metadata_file", "GceMetadataFile", text},
      {"gce_preemptible", "GcePreemptible", boolean},
  };
  return known;
}

std::span<const plain_command> vm_commands() {
  using enum plain_command::kind;
  static constexpr plain_command known[] = {
      {"vm_type", "JobVMType", text},
      {"vm_memory", "JobVMMemory", integer},
      {"vm_vcpus", "JobVM_VCPUS", integer},
      {"vm_macaddr", "JobVM_MACADDR", text},
      {"vm_checkpoint", "JobVMCheckpoint", boolean},
      {"vm_networking", "JobVMNetworking", boolean},
      {"vm_networking_type", "JobVMNetworkingType", text},
      {"vm_vnc", "JobVMVNCConsole", boolean},
      {"vm_no_output_vm", "VMPARAM_No_Output_VM", boolean},
      {"vm_disk", "VMPARAM_vm_Disk", text},
      {"xen_kernel", "VMPARAM_Xen_Kernel", text},
      {"xen_initrd", "VMPARAM_Xen_Initrd", text},
      {"xen_root", "VMPARAM_Xen_Root", text},
      {"xen_kernel_params", "VMPARAM_Xen_Kernel_Params", text},
  };
  return known;
}

/// A command without which the job's universe makes no sense.
command demand(job_draft& job, spellings names) {
  if (auto given = job.find(names)) return std::move(*given);
  const std::string cause = fmt::format("this universe needs `{}`", *names.begin());
  if (const auto chosen = job.find({"universe", "JobUniverse"})) chosen->reject(cause);
  throw input_error(cause);
}

void set_container_image(job_draft& job, const command& given) {
  std::string_view image = given.unquoted();
  const std::string_view scheme = url_scheme(image);
  if (scheme == "instance" || scheme == "library" || scheme == "shub") {
    given.reject(fmt::format("{}:// images cannot be used", scheme));
  }
  job.set(scheme == "docker"        ? "WantDockerImage"
          : image.ends_with(".sif") ? "WantSIF"
                                    : "WantSandboxImage",
          true);
  auto mode = job.find({"should_transfer_files", "ShouldTransferFiles"});
  if (!mode) mode = job.knob_as_command("SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES");
  const bool stays = scheme == "docker" || scheme == "oras" || image.starts_with("/cvmfs") ||
                     (mode && (iequals(mode->text, "NO") || iequals(mode->text, "false"))) ||
                     !job.boolean({"transfer_container", "TransferContainer"}).value_or(true);
  if (!stays) {
    // With a final slash, only the folder's contents would be sent.
    while (image.size() > 1 && image.ends_with('/')) image.remove_suffix(1);
    job.set("ContainerImageFullPath", image);
    image = image.substr(image.rfind('/') + 1);
  }
  job.set("ContainerImage", image);
}

void set_container_ports(job_draft& job) {
  const auto services = job.find({"container_service_names", "ContainerServiceNames"});
  if (!services) return;
  job.set("ContainerServiceNames", services->text);
  for (const std::string& service : split_list(services->text)) {
    const std::int64_t port = job.integer({service + "_container_port"}).value_or(-1);
    if (port < 0 || port > 65535)
      services->reject(fmt::format("{}_container_port must give a port", service));
    job.set(service + "_ContainerPort", port);
  }
}

/// The file that a command names, or with only its `use_` command, the one that a variable names.
void set_credential_file(job_draft& job, const classad::name& attribute, std::string_view file_command,
                         spellings switches, std::string_view variable) {
  const auto file = job.find({file_command});
  const auto wanted = job.find(switches);
  if (file) {
    job.set(attribute, path_from(job.text_of("Iwd"), file->text));
  } else if (wanted && !iequals(wanted->text, "auto") && job.boolean(switches).value_or(false)) {
    const auto path = job.may_look_around() ? job.outside().variable(variable) : std::nullopt;
    if (!path)
      wanted->reject(fmt::format("neither `{}` nor ${} names the credentials", file_command, variable));
    job.set(attribute, path_from(job.given().who.folder, *path));
  }
}

void warn_of_what_stays_behind(job_draft& job) {
  for (const std::string_view name :
       {"requirements", "rank", "request_disk", "concurrency_limits", "kill_sig", "hold_kill_sig",
        "remove_kill_sig", "periodic_vacate", "require_gpus"}) {
    if (const auto given = job.find({name}))
      job.warn(*given,
               "this has no effect in a batch system. batch_extra_submit_args passes options to sbatch");
  }
}

}  // namespace

bool goes_to_batch_system(job_draft& job) {
  if (job.job_universe() != universe::grid) return false;
  const auto resource = job.find({"grid_resource", "GridResource"});
  return resource && (istarts_with(resource->text, "batch") || istarts_with(resource->text, "slurm"));
}

void set_container(job_draft& job) {
  const auto docker = job.find({"docker_image", "DockerImage"});
  const auto image = job.find({"container_image", "ContainerImage"});
  if (docker && image) image->reject("this cannot go with docker_image");
  if (job.has("WantDocker")) {
    job.set("DockerImage", demand(job, {"docker_image", "DockerImage"}).unquoted());
  } else if (docker) {
    job.set("WantContainer", true);
    job.set("WantDockerImage", true);
    job.set("DockerImage", docker->unquoted());
  } else if (image || job.has("WantContainer")) {
    job.set("WantContainer", true);
    set_container_image(job, demand(job, {"container_image", "ContainerImage"}));
  } else {
    return;
  }
  set_container_ports(job);
}

void set_credentials(job_draft& job) {
  set_credential_file(job, "x509userproxy", "x509userproxy", {"use_x509userproxy"}, "X509_USER_PROXY");
  set_credential_file(job, "ScitokensFile", "scitokens_file", {"use_scitokens", "use_scitoken"},
                      "BEARER_TOKEN_FILE");
  if (const auto services = job.find({"use_oauth_services", "UseOAuthServices"})) {
    std::vector<std::string> names = split_list(services->text);
    std::ranges::sort(names, iless{});
    for (const std::string& name : names) job.find({name + "_oauth_permissions", name + "_oauth_resource"});
    job.set("OAuthServicesNeeded", fmt::to_string(fmt::join(names, ",")));
  }
}

void set_universe_details(job_draft& job) {
  const universe chosen = job.job_universe();
  if (chosen == universe::grid) {
    demand(job, {"grid_resource", "GridResource"});
    for (const plain_command& known : grid_commands()) set_plain(job, known);
    if (goes_to_batch_system(job)) warn_of_what_stays_behind(job);
  } else if (chosen == universe::vm) {
    demand(job, {"vm_type", "JobVMType"});
    for (const plain_command& known : vm_commands()) set_plain(job, known);
  } else if (chosen == universe::java) {
    demand(job, {"arguments", "Args"});
    set_plain(job, {"jar_files", "JarFiles", plain_command::kind::text});
    set_plain(job, {"java_vm_args", "JavaVMArgs", plain_command::kind::text, "java_vm_arguments"});
  } else if (chosen == universe::parallel || chosen == universe::mpi) {
    const spellings count{"machine_count", "MachineCount", "node_count", "NodeCount"};
    demand(job, count);
    job.set("MinHosts", *job.integer(count));
    job.set("MaxHosts", *job.integer(count));
    job.set("WantIOProxy", true);
  }
}

void set_deferral(job_draft& job) {
  if (job.has("SuccessCheckpointExitCode")) job.set("WantFTOnCheckpoint", true);
  constexpr std::array times{"DeferralTime",   "CronMinute", "CronHour",
                             "CronDayOfMonth", "CronMonth",  "CronDayOfWeek"};
  if (std::ranges::none_of(times, [&job](const char* name) { return job.has(name); })) return;
  job.set("DeferralWindow", 0);
  job.set("DeferralPrepTime", 300);
  job.set_expression("DeferralWindow", {"cron_window", "CronWindow", "deferral_window", "DeferralWindow"});
  job.set_expression("DeferralPrepTime",
                     {"cron_prep_time", "CronPrepTime", "deferral_prep_time", "DeferralPrepTime"});
}

}  // namespace troupe::submit
