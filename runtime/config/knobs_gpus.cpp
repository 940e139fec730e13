#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> gpu_knobs() {
  return {
      {"STARTD_DETECT_GPUS", "-properties -dirty-environment $(GPU_DISCOVERY_EXTRA)",
       "The flags of `gpu_discovery` where no knob declares GPUs; `false` looks for none"},
      {"GPU_DISCOVERY_EXTRA", "-extra", "More flags, there and in `use FEATURE : GPUs`"},
      {"MACHINE_RESOURCE_INVENTORY_*", "", "A command that prints what the machine has of that resource"},
      {"MACHINE_RESOURCE_*", "", "A count, or a list of ids"},
      {"MACHINE_RESOURCE_NAMES", "", "If set, only these resources are offered"},
      {"OFFLINE_MACHINE_RESOURCE_*", "", "The ids that no new job gets"},
      {"ENVIRONMENT_FOR_Assigned*", "",
       "Variables that get a job's ids, each `NAME` or `NAME=/pattern/replacement/`"},
      {"ENVIRONMENT_VALUE_FOR_UnAssigned*", "", "Their value for a job that has none"},
  };
}

}  // namespace troupe::config
