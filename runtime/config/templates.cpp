#include "runtime/config/templates.hpp"

#include "runtime/system/text.hpp"

namespace troupe::config {

namespace {

// A template sets the knobs that HTCondor's of the same name sets, also where Troupe does not act on them:
// the audit then names what would be lost.
constexpr config_template template_table[] = {
    {"ROLE", "Personal", R"(
      DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR STARTD SCHEDD
      CONDOR_HOST = 127.0.0.1
      COLLECTOR_HOST = $(CONDOR_HOST):0)"},
    {"ROLE", "CentralManager", "DAEMON_LIST = $(DAEMON_LIST) COLLECTOR NEGOTIATOR"},
    {"ROLE", "Submit", "DAEMON_LIST = $(DAEMON_LIST) SCHEDD"},
    {"ROLE", "Execute", "DAEMON_LIST = $(DAEMON_LIST) STARTD"},
    {"ROLE", "get_htcondor_central_manager", "use SECURITY : Recommended\nuse ROLE : CentralManager"},
    {"ROLE", "get_htcondor_submit", "use SECURITY : Recommended\nuse ROLE : Submit"},
    {"ROLE", "get_htcondor_execute", "use SECURITY : Recommended\nuse ROLE : Execute"},

    {"FEATURE", "PartitionableSlot", R"(
      SLOT_TYPE_$(1:1) = $(2+:100%)
      SLOT_TYPE_$(1:1)_PARTITIONABLE = true
      NUM_SLOTS_TYPE_$(1:1) = 1)"},
    {"FEATURE", "StaticSlots", R"(
      SLOT_TYPE_$(1:1) = $(3+)
      SLOT_TYPE_$(1:1)_PARTITIONABLE = false
      NUM_SLOTS_TYPE_$(1:1) = $(2:$(NUM_CPUS)))"},
    {"FEATURE", "GPUs", R"(
      MACHINE_RESOURCE_INVENTORY_GPUs = $(LIBEXEC)/condor_gpu_discovery $(1+:-properties) $(GPU_DISCOVERY_EXTRA))"},
    {"FEATURE", "StartdCronOneShot", "use FEATURE : CronJob(STARTD, $(1), OneShot, 0, $(2+))"},
    {"FEATURE", "StartdCronContinuous", "use FEATURE : CronJob(STARTD, $(1), WaitForExit, 0, $(2+))"},
    {"FEATURE", "StartdCronPeriodic", "use FEATURE : CronJob(STARTD, $(1), Periodic, $(2+))"},
    {"FEATURE", "ScheddCronOneShot", "use FEATURE : CronJob(SCHEDD, $(1), OneShot, 0, $(2+))"},
    {"FEATURE", "ScheddCronContinuous", "use FEATURE : CronJob(SCHEDD, $(1), WaitForExit, 0, $(2+))"},
    {"FEATURE", "ScheddCronPeriodic", "use FEATURE : CronJob(SCHEDD, $(1), Periodic, $(2+))"},
    {"FEATURE", "CronJob", R"(
      $(1)_CRON_JOBLIST += $(2)
      $(1)_CRON_$(2)_MODE = $(3)
      $(1)_CRON_$(2)_PERIOD = $(4)
      $(1)_CRON_$(2)_EXECUTABLE = $(5)
      $(1)_CRON_$(2)_ARGS = $(6+))"},
    {"FEATURE", "Remote_Runtime_Config", R"(
      ENABLE_RUNTIME_CONFIG = True
      SETTABLE_ATTRS_CONFIG = $(SETTABLE_ATTRS_CONFIG) $(0))"},
    {"FEATURE", "Remote_Config", R"(
      use FEATURE : Remote_Runtime_Config($(0))
      ENABLE_PERSISTENT_CONFIG = True)"},

    {"POLICY", "Always_Run_Jobs", R"(
      START = True
      PREEMPT = False
      KILL = False
      SUSPEND = False
      CONTINUE = True
      WANT_SUSPEND = False
      WANT_VACATE = True
      CLAIM_WORKLIFE = 1200
      MaxJobRetirementTime = 2147483647
      NEGOTIATOR_CONSIDER_PREEMPTION = False
      PREEMPTION_REQUIREMENTS = False)"},
    {"POLICY", "Desktop", R"(
      StartIdleTime = $(StartIdleTime:15 * $(MINUTE))
      ContinueIdleTime = $(ContinueIdleTime:5 * $(MINUTE))
      MaxSuspendTime = $(MaxSuspendTime:10 * $(MINUTE))
      CpuIdle = (LoadAvg - CondorLoadAvg <= $(BackgroundLoad:0.3))
      START = (KeyboardIdle > $(StartIdleTime) && ($(CpuIdle) || (State != "Unclaimed" && State != "Owner")))
      WANT_SUSPEND = $(SUSPEND)
      SUSPEND = (KeyboardIdle < $(MINUTE))
      CONTINUE = ($(CpuIdle) && KeyboardIdle > $(ContinueIdleTime))
      PREEMPT = (Activity == "Suspended" && $(ActivityTimer) > $(MaxSuspendTime)))"},
    {"POLICY", "UWCS_Desktop", "use POLICY : Desktop"},
    {"POLICY", "Preempt_If", R"(
      if ! $(1?)
        error : it needs the name of the macro that holds the condition
      endif
      PREEMPT = $($(1)) || $(PREEMPT)
      MaxJobRetirementTime = ifThenElse($($(1)), -1, $(MaxJobRetirementTime:0)))"},
    {"POLICY", "Want_Hold_If", R"text(
      if ! $(3?)
        error : it needs the name of the macro that holds the condition, a subcode and a reason
      endif
      use POLICY : Preempt_If($(1))
      WANT_HOLD = $($(1)) || $(WANT_HOLD:False)
      WANT_HOLD_SUBCODE = ifThenElse($($(1)), $(2), $(WANT_HOLD_SUBCODE:UNDEFINED))
      WANT_HOLD_REASON = ifThenElse($($(1)), "$(3+)", $(WANT_HOLD_REASON:UNDEFINED)))text"},
    {"POLICY", "Limit_Job_Runtimes", R"(
      MAX_JOB_RUNTIME = $(1:24*3600)
      PREEMPT = (Activity == "Busy" && $(ActivityTimer) > $(MAX_JOB_RUNTIME))
      MaxJobRetirementTime = $(MAX_JOB_RUNTIME) + 120)"},
    {"POLICY", "Preempt_If_Runtime_Exceeds", R"(
      MAX_JOB_RUNTIME = $(1:24*3600)
      RUNTIME_EXCEEDED = (time() - JobCurrentStartDate > $(MAX_JOB_RUNTIME))
      use POLICY : Preempt_If(RUNTIME_EXCEEDED))"},
    {"POLICY", "Hold_If_Runtime_Exceeds", R"(
      MAX_JOB_RUNTIME = $(1:24*3600)
      RUNTIME_EXCEEDED = (time() - JobCurrentStartDate > $(MAX_JOB_RUNTIME))
      use POLICY : Want_Hold_If(RUNTIME_EXCEEDED, 103, the job ran for more than $(MAX_JOB_RUNTIME) seconds))"},
    {"POLICY", "Preempt_If_Cpus_Exceeded", R"(
      CPU_EXCEEDED = (CpusUsage > Cpus + 0.8)
      use POLICY : Preempt_If(CPU_EXCEEDED))"},
    {"POLICY", "Hold_If_Cpus_Exceeded", R"(
      CPU_EXCEEDED = (CpusUsage > Cpus + 0.8)
      use POLICY : Want_Hold_If(CPU_EXCEEDED, 101, the job used more than request_cpus))"},
    {"POLICY", "Preempt_If_Memory_Exceeded", R"(
      MEMORY_EXCEEDED = ((MemoryUsage ?: 0) > Memory)
      use POLICY : Preempt_If(MEMORY_EXCEEDED))"},
    {"POLICY", "Hold_If_Memory_Exceeded", R"(
      MEMORY_EXCEEDED = ((MemoryUsage ?: 0) > Memory)
      use POLICY : Want_Hold_If(MEMORY_EXCEEDED, 102, the job used more than request_memory))"},
    {"POLICY", "Preempt_If_Disk_Exceeded", R"(
      DISK_EXCEEDED = ((DiskUsage ?: 0) > Disk)
      use POLICY : Preempt_If(DISK_EXCEEDED))"},
    {"POLICY", "Hold_If_Disk_Exceeded", R"(
      DISK_EXCEEDED = ((DiskUsage ?: 0) > Disk)
      use POLICY : Want_Hold_If(DISK_EXCEEDED, 104, the job used more than request_disk))"},

    {"SECURITY", "Host_Based", R"(
      ALLOW_READ = *
      ALLOW_WRITE = $(FULL_HOSTNAME) $(IP_ADDRESS)
      ALLOW_DAEMON = $(FULL_HOSTNAME) $(IP_ADDRESS)
      ALLOW_NEGOTIATOR = $(CONDOR_HOST)
      ALLOW_ADMINISTRATOR = $(CONDOR_HOST))"},
    {"SECURITY", "With_Authentication", R"(
      SEC_DEFAULT_AUTHENTICATION = required
      SEC_DEFAULT_INTEGRITY = required)"},
    {"SECURITY", "Strong", R"(
      use SECURITY : With_Authentication
      SEC_DEFAULT_ENCRYPTION = required)"},
    {"SECURITY", "Recommended", R"(
      use SECURITY : Strong
      ALLOW_READ = *
      ALLOW_WRITE = *
      ALLOW_DAEMON = $(1:condor)@*
      ALLOW_NEGOTIATOR = $(1:condor)@*
      ALLOW_ADMINISTRATOR = $(1:condor)@* $(2+:root@*))"},
    {"SECURITY", "Recommended_v9_0", "use SECURITY : Recommended($(0))"},
    {"SECURITY", "Recommended_v24_0", "use SECURITY : Recommended($(0))"},
    {"SECURITY", "get_htcondor_idtokens", "use SECURITY : Recommended"},
    {"SECURITY", "User_Based", R"(
      if $(CondorIsAdmin)
        use SECURITY : Recommended
      else
        use SECURITY : Recommended($(USERNAME))
        ALLOW_WRITE = $(USERNAME)@$(UID_DOMAIN)
      endif)"},
};

}  // namespace

std::span<const config_template> templates() {
  return template_table;
}

std::optional<std::string> find_template(std::string_view category, std::string_view name) {
  for (const config_template& each : template_table) {
    if (iequals(each.category, category) && (name.empty() || iequals(each.name, name))) {
      return std::string(each.text);
    }
  }
  return std::nullopt;
}

}  // namespace troupe::config
