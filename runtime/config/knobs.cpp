#include "runtime/config/knobs.hpp"

#include <algorithm>

#include "runtime/system/text.hpp"

namespace troupe::config {

namespace {

constexpr knob knob_table[] = {
    // The node
    {"DAEMON_LIST", "MASTER", "The node's roles, among COLLECTOR, NEGOTIATOR, SCHEDD and STARTD"},
    {"LOCAL_DIR", "/var/lib/troupe", "The node's own folder, which holds the gateway's socket"},
    {"LOG", "$(LOCAL_DIR)/log", "The folder of the node's logs"},
    {"SPOOL", "$(LOCAL_DIR)/spool", "The folder of the queue and the history"},
    {"EXECUTE", "$(LOCAL_DIR)/execute", "The folder of the jobs' sandboxes"},
    {"NETWORK_INTERFACE", "127.0.0.1", "The address that the node advertises"},
    {"CONDOR_HOST", "", "The manager's host"},
    {"COLLECTOR_HOST", "$(CONDOR_HOST)", "The manager's host and port"},
    {"GATEWAY_PORT", "0", "The port of the HTTP API; 0 takes any free port"},
    {"UID_DOMAIN", "$(FULL_HOSTNAME)", "Nodes with the same value share their accounts"},
    {"FILESYSTEM_DOMAIN", "$(FULL_HOSTNAME)", "Nodes with the same value share their files"},
    {"MAX_DEFAULT_LOG", "10 * 1024 * 1024", "Bytes at which one of the node's logs is rotated"},
    {"PERSONAL_POOL_IDLE_TIMEOUT", "300",
     "Seconds without a job or a client after which a personal pool ends"},
    {"EVENT_FEED_MAX_BYTES", "64 * 1024 * 1024",
     "How much of the event feed is kept for clients that resume"},

    // The machine
    {"NUM_CPUS", "$(DETECTED_CPUS_LIMIT)", "CPUs for jobs"},
    {"MEMORY", "$(DETECTED_MEMORY)", "The machine's memory, in MiB"},
    {"DISK", "", "Disk for jobs, in KiB; if unset, what is free under EXECUTE"},
    {"RESERVED_MEMORY", "0", "MiB of memory that jobs do not get"},
    {"RESERVED_DISK", "0", "MiB of disk that jobs do not get"},
    {"STARTD_NAME", "", "The machine's name; if unset, the host's"},
    {"STARTD_ATTRS", "", "Macros that the machine advertises as attributes"},
    {"START", "True", "Which jobs the machine accepts"},
    {"RANK", "0", "Which jobs the machine prefers"},
    {"MODIFY_REQUEST_EXPR_REQUESTCPUS", "quantize(RequestCpus,{1})", "The CPUs carved for a request"},
    {"MODIFY_REQUEST_EXPR_REQUESTMEMORY", "quantize(RequestMemory,{128})", "The memory carved for a request"},
    {"MODIFY_REQUEST_EXPR_REQUESTDISK", "quantize(RequestDisk,{1024})", "The disk carved for a request"},
    {"CLAIM_WORKLIFE", "1200", "Seconds after which a claim takes no further job; -1 is for ever"},
    {"MachineMaxVacateTime", "$(MaxVacateTime)",
     "The most seconds between an evicted job's soft and hard kill"},
    {"KILLING_TIMEOUT", "30", "Seconds that a job's processes get to end once they are killed"},
    {"JOB_RENICE_INCREMENT", "0", "What is added to a job's nice value"},
    {"STARTER_NUM_THREADS_ENV_VARS",
     "CUBACORES GOMAXPROCS JULIA_NUM_THREADS MKL_NUM_THREADS NUMEXPR_NUM_THREADS OMP_NUM_THREADS "
     "OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS PYTHON_CPU_COUNT ROOT_MAX_THREADS TF_LOOP_PARALLEL_ITERATIONS "
     "TF_NUM_THREADS",
     "Variables that tell a job how many CPUs it has"},

    // The queue
    {"SCHEDD_NAME", "", "The queue server's name; if unset, the host's"},
    {"SCHEDD_CLUSTER_INITIAL_VALUE", "1", "The first cluster id"},
    {"SCHEDD_CLUSTER_MAXIMUM_VALUE", "0", "Where cluster ids wrap; 0 sets no limit of its own"},
    {"MAX_JOBS_PER_SUBMISSION", "1000000", "The most jobs in one submission"},
    {"QUEUE_SUPER_USERS", "root, condor", "Who may change other people's jobs"},
    {"PERIODIC_EXPR_INTERVAL", "60", "Seconds between evaluations of the periodic policies"},

    // Matching
    {"NEGOTIATOR_INTERVAL", "60", "Seconds between cycles while jobs wait and nothing changes"},
    {"NEGOTIATOR_DEBUG", "D_MATCH", "How much the negotiator logs"},
    {"NEGOTIATOR_PRE_JOB_RANK",
     "(10000000 * My.Rank) + (1000000 * (RemoteOwner =?= UNDEFINED)) - (100000 * Cpus) - Memory",
     "Orders the machines that fit a job, ahead of the job's rank"},
    {"NEGOTIATOR_POST_JOB_RANK",
     "(RemoteOwner =?= UNDEFINED) * (ifthenElse(isUndefined(KFlops), 1000, Kflops) - SlotID - "
     "1.0e10*(Offline=?=True))",
     "Breaks the ties that the job's rank leaves"},

    // Submission
    {"JOB_DEFAULT_REQUESTCPUS", "1", "For a job without request_cpus"},
    {"JOB_DEFAULT_REQUESTMEMORY", "128", "For a job without request_memory"},
    {"JOB_DEFAULT_REQUESTDISK", "MAX({1024, (TransferInputSizeMB+1) * 1.25}) * 1024",
     "For a job without request_disk"},
    {"JOB_DEFAULT_LEASE_DURATION", "2400", "For a job without job_lease_duration"},
    {"DEFAULT_JOB_MAX_RETRIES", "2", "For a job that asks for retries without max_retries"},
    {"SUBMIT_ATTRS", "", "Macros that every job gets as attributes"},
    {"SUBMIT_EXPRS", "", "The older name of SUBMIT_ATTRS"},
    {"JOB_DEFAULT_REQUESTGPUS", "", "For a job without request_gpus"},
    {"JOB_DEFAULT_NOTIFICATION", "", "For a job without notification"},
    {"DEFAULT_UNIVERSE", "vanilla", "For a job without universe"},
    {"SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES", "IF_NEEDED", "For a job without should_transfer_files"},
    {"DEFAULT_RANK", "", "For a job without rank"},
    {"DEFAULT_RANK_VANILLA", "", "Replaces DEFAULT_RANK in the vanilla universe"},
    {"APPEND_RANK", "", "Added to every job's rank"},
    {"APPEND_RANK_VANILLA", "", "Replaces APPEND_RANK in the vanilla universe"},
    {"APPEND_REQUIREMENTS", "", "Joined to every job's requirements"},
    {"APPEND_REQ_VANILLA", "", "Replaces APPEND_REQUIREMENTS in the vanilla universe"},
    {"NICE_USER_ACCOUNTING_GROUP_NAME", "nice-user", "The group of a job with nice_user"},
    {"SUBMIT_ALLOW_GETENV", "true", "Whether a job may take the whole environment"},
    {"SUBMIT_REQUEST_MISSING_UNITS", "", "What a size without a unit gets: warn or error"},
    {"SUBMIT_GENERATE_CUSTOM_RESOURCE_REQUIREMENTS", "true", "Whether request_NAME adds to the requirements"},
    {"SUBMIT_TEMPLATE_NAMES", "", "Each NAME whose SUBMIT_TEMPLATE_NAME a submit file may use"},
    {"WARN_ON_UNUSED_SUBMIT_FILE_MACROS", "true", "Whether every unused macro gets a warning"},

    // The other commands
    {"CONDOR_Q_ONLY_MY_JOBS", "true", "Whether `q` shows only the caller's jobs unless asked"},
    {"CONDOR_Q_DASH_BATCH_IS_DEFAULT", "true", "Whether `q` shows batches unless asked"},
    {"ALLOW_FORCE_RM", "true", "Whether `rm -forcex` is allowed"},

    // Loading
    {"LOCAL_CONFIG_DIR", "", "Folders whose files are read after the root file, in the order of their names"},
    {"LOCAL_CONFIG_DIR_EXCLUDE_REGEXP", R"(^[.#]|~$|\.(pl|py|sh|rpmsave|rpmnew|dpkg-old|dpkg-dist|cfsaved)$)",
     "Names in those folders to skip"},
    {"LOCAL_CONFIG_FILE", "", "Files that are read after those folders, or one command that ends in a bar"},
    {"REQUIRE_LOCAL_CONFIG_FILE", "true", "Whether a missing LOCAL_CONFIG_FILE is an error"},
};

bool is_plain_knob(const knob& known) {
  return known.name.find('*') == std::string_view::npos;
}

bool fits_knob(std::string_view pattern, std::string_view name) {
  const auto star = pattern.find('*');
  const std::string_view ending = pattern.substr(star + 1);
  return name.size() >= pattern.size() && istarts_with(name, pattern.substr(0, star)) &&
         iequals(name.substr(name.size() - ending.size()), ending);
}

}  // namespace

std::span<const knob> knobs() {
  static const std::vector<knob> all = [] {
    std::vector<knob> joined(std::begin(knob_table), std::end(knob_table));
    for (const auto table : {file_knobs, guard_knobs, confinement_knobs, gpu_knobs, member_knobs,
                             network_knobs, operation_knobs, share_knobs, queue_knobs, policy_knobs,
                             mirror_knobs, remote_knobs, terminal_knobs, dag_knobs, bridge_knobs}) {
      std::ranges::copy(table(), std::back_inserter(joined));
    }
    // A plain name wins over a pattern that it fits.
    std::ranges::stable_partition(joined, is_plain_knob);
    return joined;
  }();
  return all;
}

const knob* find_knob(std::string_view name) {
  static const auto plain = std::span(knobs().begin(), std::ranges::partition_point(knobs(), is_plain_knob));
  for (const knob& each : plain) {
    if (each.name.size() == name.size() && iequals(each.name, name)) return &each;
  }
  for (const knob& each : knobs().subspan(plain.size())) {
    if (fits_knob(each.name, name)) return &each;
  }
  return nullptr;
}

}  // namespace troupe::config
