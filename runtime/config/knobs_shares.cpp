#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> share_knobs() {
  return {
      {"GROUP_NAMES", "", "The accounting groups; a dot separates a subgroup from its parent"},
      {"GROUP_QUOTA_*", "", "A group's quota, as a weight"},
      {"GROUP_QUOTA_DYNAMIC_*", "",
       "A group's quota, as a fraction of what static quotas leave of its parent's"},
      {"GROUP_ACCEPT_SURPLUS", "false", "Whether groups may pass their quotas with what others leave unused"},
      {"GROUP_ACCEPT_SURPLUS_*", "", "The same, for one group"},
      {"GROUP_AUTOREGROUP", "false",
       "Whether groups' users also compete for what is left, by user priority alone"},
      {"GROUP_AUTOREGROUP_*", "", "The same, for one group"},
      {"GROUP_USERS_*", "", "Who may submit to a group and its subgroups; if unset, anyone"},
      {"GROUP_PRIO_FACTOR_*", "", "The priority factor of the users of a group and its subgroups"},
      {"GROUP_SORT_EXPR",
       "ifThenElse(AccountingGroup=?=\"<none>\", 3.4e+38, ifThenElse(GroupQuota>0, "
       "GroupResourcesInUse/GroupQuota, 3.3e+38))",
       "Groups are served in ascending order of this"},
      {"GROUP_QUOTA_MAX_ALLOCATION_ROUNDS", "3",
       "How often a cycle allocates again what groups could not use"},
      {"GROUP_QUOTA_ROUND_ROBIN_RATE", "1e100",
       "The most weight that a group takes before the next has a turn"},
      {"NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION", "true",
       "If false, static quotas are scaled down to fit their parent's"},
      {"NEGOTIATOR_STRICT_ENFORCE_QUOTA", "true",
       "Whether oversubscribed subgroups are held to their parent's quota"},
      {"NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT", "", "Which machines count for the pool's size"},
      {"SLOT_WEIGHT", "Cpus", "What a claim counts for, from its Cpus, Memory and Disk"},
      {"SCHEDD_SLOT_WEIGHT", "", "What an idle job counts for; if unset, SLOT_WEIGHT of its requests"},
      {"NEGOTIATOR_USE_SLOT_WEIGHTS", "true", "If false, each claim counts 1"},
      {"NEGOTIATOR_USE_WEIGHTED_DEMAND", "true", "If false, each idle job counts 1"},
      {"PRIORITY_HALFLIFE", "86400", "Seconds after which past usage counts half"},
      {"DEFAULT_PRIO_FACTOR", "1000", "The priority factor of a user who has no other"},
      {"NICE_USER_PRIO_FACTOR", "1e10", "The priority factor of jobs with nice_user"},
      {"REMOTE_PRIO_FACTOR", "1e7", "The priority factor of users outside ACCOUNTANT_LOCAL_DOMAIN"},
      {"ACCOUNTANT_LOCAL_DOMAIN", "", "The domain of local users; if unset, all are local"},
      {"NEGOTIATOR_IGNORE_USER_PRIORITIES", "false",
       "If true, the user with the best priority takes all that they can"},
      {"*_LIMIT", "", "The most of a concurrency limit that the pool's jobs may hold"},
      {"CONCURRENCY_LIMIT_DEFAULT_*", "", "The same, for each limit named SET.NAME of one set"},
      {"CONCURRENCY_LIMIT_DEFAULT", "2308032", "The same, for any other limit"},
      // Without this row, the pattern above would hide the predefined macro.
      {"NEGOTIATOR_MAX_HELD_MACHINES", "10", "How many machines may be held for wide jobs at once"},
      {"ADD_SIGNIFICANT_ATTRIBUTES", "", "Further attributes that tell idle jobs apart"},
      {"NEGOTIATOR_CONSIDER_PREEMPTION", "true", "Whether a running job is ever evicted for another"},
      {"NEGOTIATOR_CONSIDER_EARLY_PREEMPTION", "false",
       "Whether a job that has retirement time left may be chosen"},
      {"PREEMPTION_REQUIREMENTS", "false", "When a user who is owed cores may evict one who has too many"},
      {"PREEMPTION_RANK",
       "(RemoteUserPrio * 1000000) - ifThenElse(isUndefined(TotalJobRuntime), 0, TotalJobRuntime)",
       "Of the jobs that could be evicted, the highest goes first"},
  };
}

}  // namespace troupe::config
