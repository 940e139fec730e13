#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "actors/shares/cycle.hpp"
#include "actors/shares/internal/allocation.hpp"
#include "actors/shares/limits.hpp"

namespace troupe::actors::shares {

/// A request during a cycle.
struct line {
  std::size_t submitter = 0;
  const job_request* request = nullptr;
  /// The jobs that have neither a match nor a hold.
  std::int64_t left = 0;
  /// Of one job, as far as is known without a machine.
  double weight = 0;
  /// Set once it is certain that the cycle has no further match for it.
  std::optional<obstacle> stopped_by;
  bool has_hold = false;

  bool open() const { return left > 0 && !stopped_by; }
};

/// Places among a party's lines. If those are more than a cycle searches for, the first come up in every
/// cycle, and the rest in turn.
struct bookmark {
  /// Where the last cycle left off, or 0.
  std::size_t resumes_at = 0;
  bool has_resumed = false;
  /// Where this one has run out of steps.
  std::optional<std::size_t> ran_out_at;
  /// `resumes_at` for the next cycle.
  std::size_t next = 0;
};

/// The submitters of one name.
struct party {
  /// The first of them.
  const submitter* who = nullptr;
  std::size_t branch = 0;
  double usage = 0;
  /// The part of `usage` that is its holds.
  double awaited = 0;
  double stale_running = 0;
  std::uint64_t last_served = 0;
  /// This cycle recalls claims of its own for another party.
  bool owes = false;
  /// It has given up such a claim since the last cycle.
  bool has_just_yielded = false;
  /// See `debt`.
  std::optional<std::int64_t> yielded_at;
  std::vector<line> lines;
  bookmark searches;
  /// All of them, as indices into the snapshot.
  std::vector<std::size_t> submitters;
};

/// What a claim takes from quotas and limits.
struct charge {
  std::size_t party = 0;
  double weight = 0;
  std::string_view limits;
};

/// Which quotas of groups that refuse surplus bind a match.
enum class caps : std::uint8_t { none, own_group, whole_path };

/// What forbids a charge: `wanted` more on top of `used` would pass `most`.
struct blocker {
  obstacle cause = obstacle::quota;
  /// Of a quota its branch, and of a ceiling its party.
  std::size_t index = 0;
  std::string_view limit;
  double used = 0;
  double wanted = 0;
  double most = 0;
};

/// A place in a group's queue: those below their floor, then the lowest level, then the longest wait.
using turn = std::tuple<bool, double, std::uint64_t, std::size_t>;

/// Who holds what, kept up to date at every match.
class ledger {
public:
  /// It holds the groups that have submitters, or with `every_group` all. Both arguments must outlive it.
  ledger(const policy& rules, const snapshot& pool, bool every_group);

  void add(const charge& taken) { post(taken, 1); }
  void remove(const charge& taken) { post(taken, -1); }
  /// Adds so many equal charges, or with a negative number removes them.
  void post(const charge& taken, double times);

  /// The caps that bind a party at best, and those that bind a group's own turn.
  caps caps_of(std::size_t party) const;
  caps group_caps() const { return rules_.strict_quotas ? caps::whole_path : caps::own_group; }

  std::optional<blocker> check(const charge& wanted, caps binding);
  std::optional<blocker> check(const charge& wanted) { return check(wanted, caps_of(wanted.party)); }

  /// The same, but for the party's ceiling.
  std::optional<blocker> check_caps_and_limits(const charge& wanted, caps binding) {
    return find_cap_or_limit(wanted, binding, /*alone=*/false);
  }

  /// What would forbid the charge even if nothing else ran.
  std::optional<blocker> check_alone(const charge& wanted);

  /// Whether the end of a claim would loosen `obstruction`.
  bool relieves(const charge& ended, const blocker& obstruction);

  /// The weight that quotas still allow a group.
  double headroom(std::size_t branch, caps binding) const;

  /// Each match goes to the lowest turn, which fills the parties like water, to depths inverse to their
  /// priorities. The level is taken at the middle of the next unit, so that a nice user gets none for free.
  turn turn_of(std::size_t party, double usage) const;

  /// Sets each group's demand to its usage and those waiting jobs that `counts`.
  template <class Filter>
  void tally_demand(Filter counts) {
    for (branch& group : branches) group.demand = 0;
    for (std::size_t index = 0; index < parties.size(); ++index) {
      const party& each = parties[index];
      const double ceiling = each.who->ceiling.value_or(std::numeric_limits<double>::infinity());
      double demand = std::clamp(ceiling, each.usage, each.usage + std::max(each.stale_running, 0.0));
      for (const line& waiting : each.lines) {
        if (demand >= ceiling - tolerance) break;
        if (waiting.left <= 0 || !counts(index, waiting, demand)) continue;
        // The last match may overshoot, and the allocation must be the same before and after it.
        const double admitted = round_up((ceiling - demand) / std::max(waiting.weight, tolerance));
        demand += std::min(static_cast<double>(waiting.left), admitted) * waiting.weight;
      }
      branches[each.branch].demand += demand;
    }
  }

  /// Allocates to the jobs that a quota could admit, and reports each branch.
  std::vector<group_report> allocate_and_report();

  std::optional<std::size_t> find_party(std::string_view name) const;

  double pool_size = 0;
  std::vector<branch> branches;
  /// In the order of their names.
  std::vector<party> parties;
  /// For each submitter of the snapshot.
  std::vector<std::size_t> party_of;

private:
  struct account {
    double used = 0;
    double most = 0;
  };
  using accounts = std::map<std::string, account, std::less<>>;
  struct draw {
    accounts::value_type* from;
    double amount;
  };

  void enrol(const snapshot& pool);
  void read_debts(const snapshot& pool);
  const std::vector<draw>& draws_of(std::string_view limits);
  std::optional<blocker> find_blocker(const charge& wanted, caps binding, bool alone);
  std::optional<blocker> find_cap_or_limit(const charge& wanted, caps binding, bool alone);

  const policy& rules_;
  accounts accounts_;
  std::map<std::string, std::vector<draw>, std::less<>> draws_;
};

}  // namespace troupe::actors::shares
