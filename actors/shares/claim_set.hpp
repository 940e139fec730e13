#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "actors/protocol/match_messages.hpp"

namespace troupe::actors::shares {

/// A claim from its match to its end, whether or not the machine has carved it yet.
struct held_claim {
  claim_id id = 0;
  address machine;
  resources size;
  /// As in its `match`; or else from `policy::weigh` and `limits_on`.
  double weight = 1;
  std::string limits;
};

/// One submitter's claims, with the totals that spare most cycles a look at any of them. Copies share their
/// content until one changes, and must stay on one thread.
class claim_set {
public:
  struct by_machine {
    bool operator()(const held_claim& a, const held_claim& b) const {
      const auto order = a.machine <=> b.machine;
      return std::is_neq(order) ? std::is_lt(order) : a.id < b.id;
    }
  };
  using iterator = std::set<held_claim, by_machine>::const_iterator;
  /// How many claims have each weight and limits, the lightest first.
  using tally = std::map<std::pair<double, std::string>, std::int64_t>;

  /// A claim is known by its machine and id. Neither call minds a repetition.
  void add(held_claim claim);
  void remove(const held_claim& claim);

  /// In the order of their machines, and then of their ids.
  iterator begin() const { return view().claims.begin(); }
  iterator end() const { return view().claims.end(); }
  /// The first claim on `machine`, or else on a later one.
  iterator from(const address& machine) const { return view().claims.lower_bound({0, machine}); }
  std::size_t size() const { return view().claims.size(); }
  bool empty() const { return view().claims.empty(); }

  const tally& costs() const { return view().costs; }

private:
  struct content {
    std::set<held_claim, by_machine> claims;
    tally costs;
  };

  const content& view() const;
  content& to_change();

  std::shared_ptr<content> content_;
};

}  // namespace troupe::actors::shares
