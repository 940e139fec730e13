#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "actors/protocol/match_messages.hpp"
#include "actors/shares/claim_set.hpp"
#include "actors/shares/policy.hpp"

// All that a cycle knows. The order of offers and submitters changes no result.
namespace troupe::actors::shares {

/// A machine. Full ones belong here too: they count for the pool's size, and their claims can be recalled.
struct offer {
  address machine;
  /// Its partitionable slot, less what has been granted and not yet claimed.
  classad::ad ad;
  /// Its dynamic slots. Only preemption reads them, so they may be left out unless `may_preempt`.
  std::vector<shared_ad> claimed;
};

/// What a cycle would otherwise have to visit every offer to learn, under one `policy`.
struct offer_summary {
  /// The sum of `policy::pool_weight`.
  double pool_size = 0;
  /// The offers that have a free CPU.
  std::set<std::size_t> with_room;
  /// How many have `claimed` slots and `may_preempt`.
  std::size_t preemptible = 0;
};

/// Usage, of groups and of concurrency limits too, is the sum of the claims that submitters hold. Entries
/// with one name, from several queue servers, have one share between them. The name gives the group.
struct submitter {
  address where;
  /// "user@domain", or "group.user@domain".
  std::string name;
  /// Effective: the real priority times the factor. Lower is better.
  double priority = 500;
  double floor = 0;
  std::optional<double> ceiling;
  claim_set claims;
  /// Its idle jobs that no claim is on its way for, in the order in which they should start.
  std::vector<job_request> requests;
  /// The weight that its last report counts as running beyond `claims`. It adds to demand alone.
  double stale_running = 0;
};

/// A match made ahead of time: what comes free on `machine` goes to nobody else until the job fits.
struct hold {
  std::string submitter;
  std::uint64_t request = 0;
  address machine;
  /// Whose claims are recalled to make room for a wide job. Empty when a preemption makes the room.
  std::vector<std::string> yielding;
};

/// Of a submitter whose claims are recalled for others, or lately were.
struct debt {
  /// The weight of its claims at the last cycle, or 0 if that recalled none of them.
  double usage = 0;
  /// When it gave one up, for a turn from then.
  std::optional<std::int64_t> yielded_at;
};

/// How far a group has been behind its exact allocation, in weight times seconds.
struct group_credit {
  double balance = 0;
  double per_second = 0;
  /// If other groups' claims were recalled for it, the allocation up to which it is served first.
  double promised = 0;
};

/// The steps of evaluation that a submitter has taken from its reserve.
struct effort {
  std::int64_t since = 0;
  std::int64_t steps = 0;
};

/// What one cycle leaves for the next. It is safe to lose, and belongs to one `policy`.
struct carry_over {
  std::int64_t time = 0;
  std::uint64_t cycles = 0;
  std::vector<hold> holds;
  std::map<std::string, debt> debts;
  /// The claims that were preempted and have not ended yet, in ascending order.
  std::vector<claim_id> evicted;
  std::map<group_id, group_credit> credits;
  /// The cycle of each submitter's last match. Of two equals, the one that has waited longer goes first.
  std::map<std::string, std::uint64_t> last_served;
  std::map<std::string, effort> efforts;
  /// For a submitter with more requests than a cycle searches for, how many of them have had their turn.
  std::map<std::string, std::size_t> bookmarks;
};

struct snapshot {
  std::vector<offer> offers;
  /// Only those with claims or requests need be here.
  std::vector<submitter> submitters;
  carry_over carried;
  /// Seconds since 1970.
  std::int64_t now = 0;
  /// With it, `offers` must be in the order of their machines.
  std::optional<offer_summary> summary;
};

}  // namespace troupe::actors::shares
