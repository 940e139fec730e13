#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> confinement_knobs() {
  return {
      {"BASE_CGROUP", "htcondor", "Empty makes no cgroups. Any name means the node's own cgroup"},
      {"CGROUP_MEMORY_LIMIT_POLICY", "hard", "hard, custom or none, with or without cgroups"},
      {"CGROUP_HARD_MEMORY_LIMIT_EXPR", "",
       "For custom: every job's limit in MiB, from the slot and the job"},
      {"SINGULARITY", "", "Apptainer's path; by default apptainer or singularity on the node's PATH"},
      {"SINGULARITY_JOB", "", "When true of the slot and a job, the job runs in a container"},
      {"SINGULARITY_IMAGE_EXPR", "", "That container's image; by default the job's SingularityImage"},
      {"SINGULARITY_BIND_EXPR", "", "A string that lists more mounts, each SOURCE[:DESTINATION[:OPTIONS]]"},
      {"SINGULARITY_TARGET_DIR", "",
       "Where a job's working folder appears, in place of container_target_dir"},
      {"SINGULARITY_EXTRA_ARGUMENTS", "", "More options for apptainer exec, as words or an expression"},
      {"CONTAINER_CACHE_MAX_BYTES", "20 * 1024 * 1024 * 1024",
       "The size of a machine's cache of pulled images; 0 keeps none"},
      {"CONTAINER_IMAGE_TIMEOUT", "3600", "Seconds in which an image must be pulled and unpacked"},
  };
}

}  // namespace troupe::config
