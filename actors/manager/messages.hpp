#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/shares/snapshot.hpp"

// Among the negotiator, the groups and the accountant. They live and restart together, so none of these is
// ever lost.
//
// One cycle:
//
//   negotiator ─poll_group→ each group that has submitters ─group_demand→ negotiator
//   negotiator ─find_standings→ accountant ─standings_found→ negotiator
//   negotiator ─group_awards→ group ─claims_granted→ submitter
namespace troupe::actors::manager {

using shared_policy = std::shared_ptr<const shares::policy>;

/// Negotiator → group → `group_status`: a submitter's report, which follows the one before without a gap.
struct member_report {
  address submitter;
  /// Its `opened` has moved into `weighed`.
  submitter_demand demand;
  std::vector<shares::held_claim> weighed;
  /// Of the claims that the report may let go of, those that a machine still has, in ascending order.
  std::vector<claim_id> still_carved;
};

/// Negotiator → group → `group_status`: a machine no longer shows these claims.
struct slots_vanished {
  std::vector<claim_id> claims;
  /// The machine said that they ended. Otherwise it is out of sight, and its jobs may still run.
  bool ended = false;
};

/// Negotiator → group → `group_status`: a machine has come into sight with these claims, which count even if
/// their server is down and has never told this negotiator of them.
struct slots_found {
  std::string submitter;
  std::vector<shares::held_claim> claims;
};

/// What a cycle decided for one submitter.
struct award {
  std::string name;
  std::vector<grant> grants;
  /// The same claims, for the ledger.
  std::vector<shares::held_claim> weighed;
  std::vector<claim_id> recalls;
};

/// Negotiator → group → `group_status`. It ends every recall that it does not repeat.
struct group_awards {
  std::map<address, award> awards;
};

/// Group → negotiator.
struct group_status {
  shares::group_id group = shares::root_group;
  /// How many messages that ask for a status it has had.
  std::uint64_t handled = 0;
  bool has_submitters = false;
  /// A cycle may now come out differently.
  bool changed = false;
};

/// Negotiator → group → `group_demand`.
struct poll_group {
  /// The attributes of jobs that matching reads, in the order of `name`'s `<`.
  std::vector<classad::name> attributes;
};
/// How a submitter's claims have changed since its group was last polled.
struct claim_changes {
  /// They start from none.
  bool afresh = true;
  /// These come first.
  std::vector<shares::held_claim> removed;
  std::vector<shares::held_claim> added;
};
struct group_demand {
  shares::group_id group = shares::root_group;
  /// Without their claims. Any other submitter of the group has none.
  std::vector<shares::submitter> submitters;
  /// For each of `submitters`.
  std::vector<claim_changes> claims;
  /// Those whose requests lack one of the attributes, and who have just been told so.
  std::vector<address> regrouping;
};

/// Group → accountant: what a submitter holds from now on, on all queue servers together.
struct usage_changed {
  std::string name;
  double weight = 0;
  std::int64_t claims = 0;
};

struct standing {
  double priority = 0;
  double floor = 0;
  std::optional<double> ceiling;
};

/// Negotiator → accountant → `standings_found`, in the same order.
struct find_standings {
  std::vector<std::string> names;
};
struct standings_found {
  std::vector<standing> standings;
};

/// Accountant → negotiator, after a command.
struct standings_changed {};

/// Negotiator → accountant: whether a restart should call on this submitter.
struct roll_changed {
  address submitter;
  bool present = false;
};

/// Accountant → negotiator, once: the submitters that had jobs before the restart.
struct roll_loaded {
  std::vector<address> submitters;
};

}  // namespace troupe::actors::manager
