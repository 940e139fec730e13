#include "actors/shares/internal/allocation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace troupe::actors::shares {

namespace {

void derive_quotas(branch& group, const branch* parent, bool oversubscribe) {
  if (parent && parent->subtree_quota > 0) {
    const double whole = parent->subtree_quota;
    const double promised = parent->rules->children_static;
    const double scale = oversubscribe || promised <= whole ? 1 : whole / promised;
    const double rest = std::max(whole - promised, 0.0) / std::max(parent->rules->children_fractions, 1.0);
    group.subtree_quota = group.rules->static_quota.value_or(0) * scale + group.rules->fraction * rest;
  }
  group.quota = std::max(group.subtree_quota - group.rules->children_static, 0.0) *
                std::max(1 - group.rules->children_fractions, 0.0);
  if (group.quota < tolerance) group.quota = 0;
}

struct bid {
  std::size_t branch = 0;
  double weight = 0;
  double claim = 0;
  double won = 0;
};

/// Splits `amount` by weight, none getting more than its claim. Those of no weight share what is left.
void water_fill(double amount, std::vector<bid>& bids) {
  const auto fill = [&](auto first, auto last) {
    std::stable_sort(first, last,
                     [](const bid& a, const bid& b) { return a.claim / a.weight < b.claim / b.weight; });
    double weights = 0;
    for (auto each = first; each != last; ++each) weights += each->weight;
    for (auto each = first; each != last; ++each) {
      each->won = std::min(each->claim, amount * each->weight / std::max(weights, each->weight));
      amount -= each->won;
      weights -= each->weight;
    }
  };
  const auto weightless =
      std::stable_partition(bids.begin(), bids.end(), [](const bid& each) { return each.weight > 0; });
  fill(bids.begin(), weightless);
  for (auto each = weightless; each != bids.end(); ++each) each->weight = 1;
  fill(weightless, bids.end());
}

class allocator {
public:
  explicit allocator(std::vector<branch>& branches) : branches_(branches), subtrees_(branches.size()) {}

  void run() {
    for (std::size_t index = branches_.size(); index-- > 0;) gather(index);
    deal(0, round_up(subtrees_[0].allocated));
  }

private:
  struct subtree {
    double allocated = 0;
    /// The unmet demand that surplus from above can reach.
    double claim = 0;
    double credit = 0;
  };

  /// Surplus is what a subtree's quota leaves, so the groups that are absent need no visit to hand theirs up.
  void gather(std::size_t index) {
    branch& group = branches_[index];
    group.exact_allocation = std::min(group.demand, group.quota);
    subtree& sum = subtrees_[index];
    sum = {group.exact_allocation, group.demand - group.exact_allocation, group.credit};
    for (const std::size_t child : group.children) {
      sum.allocated += subtrees_[child].allocated;
      sum.credit += subtrees_[child].credit;
      if (branches_[child].rules->accepts_surplus) sum.claim += subtrees_[child].claim;
    }
    lend(index, std::min(group.subtree_quota - sum.allocated, sum.claim));
  }

  void lend(std::size_t index, double surplus) {
    if (surplus <= 0) return;
    branch& group = branches_[index];
    subtrees_[index].allocated += surplus;
    subtrees_[index].claim -= surplus;
    std::vector<bid> bids{{index, group.quota, std::max(group.demand - group.exact_allocation, 0.0)}};
    for (const std::size_t child : group.children) {
      if (!branches_[child].rules->accepts_surplus || subtrees_[child].claim <= 0) continue;
      bids.push_back({child, branches_[child].subtree_quota, subtrees_[child].claim});
    }
    water_fill(surplus, bids);
    for (const bid& each : bids) {
      if (each.branch == index) {
        group.exact_allocation += each.won;
      } else {
        lend(each.branch, each.won);
      }
    }
  }

  /// Each part gets its allocation rounded down, and the units that remain go to those most behind.
  void deal(std::size_t index, double units) {
    struct part {
      std::size_t branch;
      double whole;
      double desert;
    };
    std::vector<part> parts;
    const auto add = [&](std::size_t which, double exact, double usage, double credit) {
      const double whole = round_down(exact);
      // A unit stays where it is for a turn, except that a group with nothing else need not wait for it.
      const double bonus = usage > whole + tolerance || whole == 0 ? turn_credit : 0;
      const double desert = std::round((credit + exact - whole + bonus) / tolerance);
      parts.push_back({which, whole, exact - whole > tolerance ? desert : no_desert});
      units -= whole;
    };
    branch& group = branches_[index];
    add(index, group.exact_allocation, group.usage, group.credit);
    for (const std::size_t child : group.children) {
      add(child, subtrees_[child].allocated, branches_[child].subtree_usage, subtrees_[child].credit);
    }
    if (units > 0) std::ranges::stable_sort(parts, std::greater<>(), &part::desert);
    for (part& each : parts) {
      if (units > 0 && each.desert != no_desert) {
        ++each.whole;
        --units;
      }
      if (each.branch == index) {
        group.allocation = each.whole;
      } else {
        deal(each.branch, each.whole);
      }
    }
  }

  static constexpr double no_desert = std::numeric_limits<double>::lowest();

  std::vector<branch>& branches_;
  std::vector<subtree> subtrees_;
};

}  // namespace

double round_down(double weight) {
  return std::floor(weight + tolerance);
}

double round_up(double weight) {
  return weight > tolerance ? std::ceil(weight - tolerance) : 0;
}

std::vector<branch> branches_for(const policy& rules, std::vector<group_id> groups, double pool_size) {
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (const group_id parent = rules.groups[groups[index]].parent; parent != root_group)
      groups.push_back(parent);
  }
  groups.push_back(root_group);
  std::ranges::sort(groups);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());

  std::vector<branch> branches(groups.size());
  branches[0].subtree_quota = pool_size;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    branch& group = branches[index];
    group.id = groups[index];
    group.rules = &rules.groups[group.id];
    group.parent =
        static_cast<std::size_t>(std::ranges::lower_bound(groups, group.rules->parent) - groups.begin());
    if (index > 0) branches[group.parent].children.push_back(index);
    derive_quotas(group, index > 0 ? &branches[group.parent] : nullptr, rules.allows_oversubscription);
  }
  return branches;
}

void allocate(std::vector<branch>& branches) {
  allocator(branches).run();
}

bool may_round_up(const branch& group, double usage, double weight, double credit) {
  if (usage >= group.allocation - tolerance || usage + weight <= group.allocation + tolerance) return false;
  return credit >= (weight > group.allocation + tolerance ? -tolerance : turn_credit);
}

double sort_key(const policy& rules, const branch& group, double usage, classad::moment now) {
  static const classad::name name{"AccountingGroup"}, quota{"GroupQuota"}, in_use{"GroupResourcesInUse"},
      allocated{"GroupResourcesAllocated"};
  const classad::ad facts{
      {name, group.rules->name}, {quota, group.quota}, {in_use, usage}, {allocated, group.allocation}};
  const auto key = classad::evaluate(rules.group_order, facts, nullptr, now).as_real();
  return key && !std::isnan(*key) ? *key : std::numeric_limits<double>::max();
}

}  // namespace troupe::actors::shares
