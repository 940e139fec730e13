#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "actors/shares/snapshot.hpp"

namespace troupe::actors::shares {

/// All that a partitionable slot has, free or not.
resources capacity_of(const classad::ad& machine);

/// What a job would take of a machine.
struct fit {
  resources share;
  double weight = 0;
  std::string limits;
};

/// NEGOTIATOR_PRE_JOB_RANK, the job's Rank and NEGOTIATOR_POST_JOB_RANK. Higher is better.
using slot_ranks = std::array<double, 3>;

struct candidate {
  slot_ranks ranks{};
  std::size_t stall = 0;
  std::size_t version = 0;
  fit terms;

  /// The best comes first.
  bool operator<(const candidate& other) const {
    if (ranks != other.ranks) return ranks > other.ranks;
    return std::pair(stall, version) < std::pair(other.stall, other.version);
  }
};

/// A machine during a cycle.
struct stall {
  std::size_t offer = 0;
  /// With `room` as its resources.
  classad::ad ad;
  /// What is neither matched nor held. A hold can take it below zero.
  resources room;
  /// Counts the changes to `room`.
  std::size_t version = 0;
  std::optional<classad::ad> emptied;
};

/// The offers, as they shrink during a cycle.
class market {
public:
  /// Both arguments must outlive it.
  market(const policy& rules, const snapshot& pool);

  /// In the order of their addresses.
  const std::vector<stall>& stalls() const { return stalls_; }
  std::optional<std::size_t> find_stall(const address& machine) const;
  bool sold_out() const { return free_cpus_ <= 0; }
  std::size_t judgements() const { return judgements_; }

  /// The best machine with room for `request` that `acceptable` takes; valid until the next call. A request
  /// is judged against each machine once, for all who make it, and again only after that machine was carved.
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
  struct knowledge {
    shared_ad request;
    std::set<candidate> candidates;
    /// How much of `carved_` the candidates allow for. Empty before the first look.
    std::optional<std::size_t> seen;
    bool tried_emptied = false;
    std::optional<fit> on_emptied;
  };

  knowledge& knowledge_of(const job_request& request);
  void consider(knowledge& known, std::size_t stall);

  const policy& rules_;
  const snapshot& pool_;
  std::vector<stall> stalls_;
  std::int64_t free_cpus_ = 0;
  /// Each change so far: the stall, and its version afterwards.
  std::vector<std::pair<std::size_t, std::size_t>> carved_;
  std::unordered_map<std::uint64_t, knowledge> known_;
  std::size_t candidates_kept_ = 0;
  std::size_t judgements_ = 0;
};

}  // namespace troupe::actors::shares
