#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "actors/shares/snapshot.hpp"
#include "runtime/classad/work.hpp"

namespace troupe::actors::shares {

/// What a look at a request may take for nothing. Ordinary requests need less.
inline constexpr std::int64_t free_steps_of_a_look = 2000;
inline constexpr std::int64_t free_steps_for_a_machine = 20;
/// The same for all of a submitter's searches in one cycle that find no match, unless a reserve is smaller.
inline constexpr std::int64_t free_steps_of_a_cycle = 10'000'000;

/// Keeps one submitter's expressions from stalling the cycle: all beyond the free steps comes from its
/// reserve, which is renewed each minute.
class effort_book {
public:
  /// Both arguments must outlive it.
  effort_book(const policy& rules, const snapshot& pool);

  /// Pays for the evaluations while it lives. One within another is part of that.
  class look {
  public:
    /// A search is made for each request, so only `free_steps_of_a_cycle` bounds their number.
    enum class kind : std::uint8_t { single, search };

    /// `job` is the ad of a request in the snapshot; any other has a reserve of its own.
    look(effort_book& book, const classad::ad& job, std::size_t machines, kind of = kind::single);
    look(const look&) = delete;
    look& operator=(const look&) = delete;
    ~look();

    /// The results of its evaluations then mean nothing.
    bool was_cut_short() const { return book_.allowance_->is_used_up(); }
    /// The pool's room bounds the searches that end so.
    void note_match() { kind_ = kind::single; }

  private:
    effort_book& book_;
    const classad::ad& job_;
    kind kind_;
    bool is_outermost_;
    std::int64_t free_steps_;
    classad::work_meter meter_;
  };

  bool is_exhausted(const classad::ad& job) { return reserve_for(job) == 0; }
  bool searches_freely(const classad::ad& job);
  /// Gives its submitter `free_steps_of_a_cycle` afresh.
  void renew_searches(const classad::ad& job) { searched_.erase(owner_of(job)); }
  /// False once a search would be cut short at its first step.
  bool may_search(const classad::ad& job) { return searches_freely(job) || !is_exhausted(job); }

  /// For the next cycle.
  const std::map<std::string, effort>& spent() const { return spent_; }
  /// A line for each submitter whose reserve has run out in this cycle.
  const std::vector<std::string>& complaints() const { return complaints_; }

private:
  const std::string& owner_of(const classad::ad& job);
  std::int64_t reserve_for(const classad::ad& job);
  void count_search(const classad::ad& job, std::int64_t steps);
  void charge(const classad::ad& job, std::int64_t steps);

  const policy& rules_;
  const snapshot& pool_;
  std::map<std::string, effort> spent_;
  std::vector<std::string> complaints_;
  std::optional<classad::work_allowance> allowance_;
  /// The steps of this cycle's searches: of all, and past the first few by submitter.
  std::int64_t all_searched_ = 0;
  std::unordered_map<std::string, std::int64_t> searched_;
  /// Empty until a request is costly, or they are many.
  std::unordered_map<const classad::ad*, std::string> owners_;
};

}  // namespace troupe::actors::shares
