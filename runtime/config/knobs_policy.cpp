#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> policy_knobs() {
  return {
      {"SYSTEM_PERIODIC_HOLD", "", "Holds any idle or running job of which it is true"},
      {"SYSTEM_PERIODIC_RELEASE", "", "Releases any held job of which it is true, unless a person held it"},
      {"SYSTEM_PERIODIC_REMOVE", "", "Removes any job of which it is true"},
      {"SYSTEM_PERIODIC_VACATE", "", "Evicts any running job of which it is true"},
      {"SYSTEM_PERIODIC_HOLD_*", "", "NAMES lists further expressions; REASON and SUBCODE describe a hold"},
      {"SYSTEM_PERIODIC_RELEASE_*", "", "NAMES lists further expressions; REASON describes a release"},
      {"SYSTEM_PERIODIC_REMOVE_*", "", "NAMES lists further expressions; REASON describes a removal"},
      {"SYSTEM_PERIODIC_VACATE_*", "", "NAMES lists further expressions"},
      {"JOB_TRANSFORM_NAMES", "", "The transforms that each new job goes through, in order"},
      {"JOB_TRANSFORM_*", "", "The rules of one transform"},
      {"SUBMIT_REQUIREMENT_NAMES", "", "The requirements that each new job must meet, in order"},
      {"SUBMIT_REQUIREMENT_*", "", "One requirement, its REASON, and whether it IS_WARNING"},
      {"SCHEDD_CLASSAD_USER_MAP_NAMES", "",
       "The maps that userMap() has in transforms and submit requirements"},
      {"CLASSAD_USER_MAPFILE_*", "", "The file of one map"},
      {"CLASSAD_USER_MAPDATA_*", "", "The text of a map that has no file"},
      {"IMMUTABLE_JOB_ATTRS", "", "Attributes that nobody may edit"},
      {"PROTECTED_JOB_ATTRS", "", "Attributes that only an admin may edit"},
      {"SYSTEM_IMMUTABLE_JOB_ATTRS", "", "Added to IMMUTABLE_JOB_ATTRS"},
      {"SYSTEM_PROTECTED_JOB_ATTRS", "", "Added to PROTECTED_JOB_ATTRS"},
      {"MAX_JOBS_SUBMITTED", "", "The most jobs in a server's queue"},
      {"MAX_JOBS_PER_OWNER", "", "The most jobs of one user in a server's queue"},
      {"MAX_JOBS_RUNNING", "", "The most jobs that a server runs on machines at a time"},
      {"MAIL", "", "The full path of a mail program that takes -s SUBJECT"},
      {"SENDMAIL", "", "The full path of sendmail, which is then used in place of MAIL"},
      {"MAIL_FROM", "", "The sender of mail"},
      {"EMAIL_DOMAIN", "", "The domain of an address without one; if unset, UID_DOMAIN"},
      {"EMAIL_SIGNATURE", "", "The last line of each message"},
  };
}

}  // namespace troupe::config
