#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "actors/shares/policy.hpp"
#include "runtime/classad/table.hpp"

namespace troupe::actors::shares {

using classad::row_id;

/// NEGOTIATOR_PRE_JOB_RANK, the job's Rank and NEGOTIATOR_POST_JOB_RANK. Higher is better.
using slot_ranks = std::array<double, 3>;

/// A knob's rank that is no number is the lowest.
double ordered_rank(std::optional<double> rank);

/// Holds a job against many slots at once. Of the slots that no job so far could tell apart, only the first
/// is on show, and the next takes its place when it is carved.
class showroom {
public:
  /// `rules` and the slots must outlive it. A slot's place in `slots` is its row.
  showroom(const policy& rules, const std::vector<const classad::ad*>& slots, std::int64_t now);

  /// Must come before any other call about this job. It may put more slots on show.
  void admit(const classad::ad& job);
  /// Must follow each change to a slot's resources.
  void carved(row_id row, const resources& room);

  /// The slots on show that have a free CPU and have been carved or put on show since an edition, or all.
  std::vector<row_id> on_show(std::optional<std::size_t> since);
  std::size_t edition() const { return changes_.size(); }
  bool changed_since(row_id row, std::size_t edition) const { return slots_[row].edition > edition; }

  /// Takes out slots that `market::judge` would refuse, as a rule all of them.
  void keep_suitable(const classad::ad& job, std::vector<row_id>& rows);
  std::vector<slot_ranks> ranks_of(const classad::ad& job, std::span<const row_id> rows);
  /// The first of the highest by those ranks, without computing a rank that cannot matter.
  std::optional<row_id> highest(const classad::ad& job, std::vector<row_id> rows);

  /// Whether the job would take the same CPUs and limits of any two slots that have equally many free.
  bool asks_the_same_everywhere(const classad::ad& job);

private:
  struct exhibit {
    /// The edition that its last change made; 0 while it is not on show.
    std::size_t edition = 0;
    bool carved = false;
    /// The next of its kind.
    std::optional<row_id> next;
  };

  /// The standard part of `resources`, which takes half the cache.
  struct space {
    explicit space(const resources& room)
        : cpus(room.cpus), memory_mib(room.memory_mib), disk_kib(room.disk_kib) {}
    std::int64_t cpus, memory_mib, disk_kib;
  };

  void note_named_resources(const classad::ad& slot);
  void show(row_id row);
  void regroup();
  std::vector<double> rank(std::size_t which, const classad::ad& job, std::span<const row_id> rows);

  classad::table table_;
  /// In the order of `slot_ranks`.
  std::array<classad::question, 3> ranks_;
  /// All that a match evaluates.
  std::vector<classad::question> everything_;
  std::vector<exhibit> slots_;
  /// By row, apart from `slots_` because every job reads them all.
  std::vector<space> rooms_;
  /// Those that any slot has, and the attributes that carving changes.
  std::vector<std::string> named_;
  std::vector<classad::name> amounts_;
  std::vector<row_id> shown_;
  std::vector<row_id> changes_;
  bool shows_full_slots_ = true;
  std::size_t kinds_seen_ = 0;
};

}  // namespace troupe::actors::shares
