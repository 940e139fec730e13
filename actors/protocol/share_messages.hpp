#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "actors/protocol/resources.hpp"
#include "runtime/system/fields.hpp"

// What a gateway asks about shares. As in gateway_messages.hpp, the answer is the one named, or a `refusal`.
namespace troupe::actors {

// To the negotiator.

/// → `job_explained`
struct explain_job {
  /// "user@domain", or "group.user@domain".
  std::string submitter;
  /// An idle one.
  shared_ad job;
  TROUPE_FIELDS(submitter, job)
};
struct job_explained {
  /// One sentence.
  std::string summary;
  std::vector<std::string> evidence;
  /// What would let the job start. Empty if it needs nothing.
  std::string remedy;
  /// It will wait for ever unless the job, the machines or the configuration change.
  bool stuck = false;
  TROUPE_FIELDS(summary, evidence, remedy, stuck)
};

/// → `quotas_found`
struct find_quotas {
  /// Text to try in place of the configuration in force.
  std::optional<std::string> configuration;
  TROUPE_FIELDS(configuration)
};
struct quotas_found {
  double pool_size = 0;
  /// Each comes before its subgroups. docs/priorities.md lists the attributes.
  std::vector<shared_ad> groups;
  std::vector<std::string> warnings;
  TROUPE_FIELDS(pool_size, groups, warnings)
};

// To the accountant.

/// → `accounts_found`
struct find_accounts {};
struct accounts_found {
  /// By name. docs/priorities.md lists the attributes.
  std::vector<shared_ad> accounts;
  TROUPE_FIELDS(accounts)
};

enum class account_action : std::uint8_t {
  set_factor,
  set_floor,
  set_ceiling,
  cancel_factor_lease,
  cancel_floor_lease,
  cancel_ceiling_lease,
  set_priority,
  set_usage,
  set_first_use,
  set_last_use,
  reset_usage,
  reset_all_usage,
  erase,
};

/// → `account_changed`, once that is on disk. The gateway has checked the value, and that an admin asks.
struct change_account {
  account_action action = account_action::set_factor;
  std::string submitter;
  double value = 0;
  /// For a factor, floor or ceiling: after so many seconds the old value holds again. 0 is for good.
  std::int64_t lease_seconds = 0;
  /// For the log.
  std::string user;
  TROUPE_FIELDS(action, submitter, value, lease_seconds, user)
};
struct account_changed {};

}  // namespace troupe::actors

MSGPACK_ADD_ENUM(troupe::actors::account_action)
