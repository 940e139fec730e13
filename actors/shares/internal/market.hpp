#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "actors/shares/internal/effort_book.hpp"
#include "actors/shares/internal/showroom.hpp"
#include "actors/shares/snapshot.hpp"

namespace troupe::actors::shares {

/// What a job would take of a machine.
struct fit {
  resources share;
  double weight = 0;
  std::string limits;

  friend bool operator==(const fit&, const fit&) = default;
};

struct candidate {
  std::size_t stall = 0;
  fit terms;
};

/// A machine during a cycle.
struct stall {
  /// With `room` as its resources.
  classad::ad ad;
  /// What is neither matched nor held. A hold can take it below zero.
  resources room;
  bool weighs_cpus_alone = true;
  std::optional<classad::ad> emptied;
};

/// The offers, as they shrink during a cycle. Stalls are numbered in the order of their addresses. Given the
/// snapshot's summary, it looks at a full machine only when it is asked to.
class market {
public:
  /// Both arguments must outlive it.
  market(const policy& rules, const snapshot& pool);

  std::size_t size() const { return pool_.offers.size(); }
  const stall& at(std::size_t stall) { return open(stall); }
  std::size_t offer_of(std::size_t stall) const { return pool_.summary ? stall : offers_in_order_[stall]; }
  std::optional<std::size_t> find_stall(const address& machine) const;
  bool sold_out() const { return stalls_with_room_ == 0; }
  std::size_t judgements() const { return judgements_; }
  std::size_t machines_visited() const { return stalls_.size(); }
  effort_book& efforts() { return efforts_; }

  /// The best machine with room for `request` that `acceptable` takes, and of equals the first; valid until
  /// the next call. `acceptable` must go by weight and limits alone.
  const candidate* best(const job_request& request, const std::function<bool(const fit&)>& acceptable);
  void carve(std::size_t stall, const resources& share);

  /// The one test of whether a job may run on a machine.
  std::optional<fit> judge(const classad::ad& job, const classad::ad& slot);
  std::optional<fit> judge(const classad::ad& job, std::size_t stall, const resources& room);
  slot_ranks ranks_of(const classad::ad& job, const classad::ad& slot) const;
  double rank_by(const classad::expr& knob, const classad::ad& slot, const classad::ad& job) const;

  /// The machine with nothing on it.
  const classad::ad& emptied(std::size_t stall);
  /// What the request would take of the first machine that could ever run it, or null.
  const fit* ever_fits(const job_request& request);

private:
  /// A row of `free_room_` that suited a request in some edition.
  struct bid {
    slot_ranks ranks{};
    row_id row = 0;
    std::size_t edition = 0;

    /// The best is the greatest.
    bool operator<(const bid& other) const {
      for (std::size_t index = 0; index < ranks.size(); ++index) {
        if (ranks[index] != other.ranks[index]) return ranks[index] < other.ranks[index];
      }
      return row > other.row;
    }
  };

  /// What is known of a request, for all who make it.
  struct knowledge {
    shared_ad request;
    bool admitted = false;
    /// A heap. Most distinct requests are looked at once, so it is only made for a second look.
    std::vector<bid> bids;
    /// The edition that `bids` allows for, if it is kept.
    std::optional<std::size_t> edition;
    bool tried_emptied = false;
    std::optional<fit> on_emptied;
  };

  stall& open(std::size_t stall);
  knowledge& knowledge_of(const job_request& request);
  showroom& free_room();
  void update_bids(knowledge& known);
  /// Sets `chosen_`, if it finds a machine.
  bool choose(knowledge& known, const std::function<bool(const fit&)>& acceptable);
  bool is_refused(row_id row) const;
  bool takes(const classad::ad& job, row_id row, const std::function<bool(const fit&)>& acceptable);
  bool takes_any(const knowledge& known, const std::function<bool(const fit&)>& acceptable);

  const policy& rules_;
  const snapshot& pool_;
  effort_book efforts_{rules_, pool_};
  /// Only without a summary.
  std::vector<std::size_t> offers_in_order_;
  std::unordered_map<std::size_t, stall> stalls_;
  std::size_t stalls_with_room_ = 0;

  /// The stalls that had room when it was first needed. `rows_` says which, in ascending order.
  std::optional<showroom> free_room_;
  std::vector<std::pair<std::size_t, const stall*>> rows_;
  /// Every stall, emptied.
  std::optional<showroom> whole_machines_;

  std::unordered_map<std::uint64_t, knowledge> known_;
  std::size_t bids_kept_ = 0;
  candidate chosen_;
  /// The free CPUs of the machines whose terms were refused, in this call of `best`.
  std::vector<std::int64_t> refused_cpus_;
  std::size_t judgements_ = 0;
};

}  // namespace troupe::actors::shares
