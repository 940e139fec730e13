#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>
#include <utility>

#include "actors/shares/internal/negotiation.hpp"

namespace troupe::actors::shares {

namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
/// A rate too fine for the pool's weights is coarsened to this many steps.
constexpr double most_round_robin_steps = 10'000;
constexpr std::size_t most_log_lines = 1'000'000;

/// How far one negotiation may go.
struct bounds {
  caps binding = caps::none;
  /// If set, it ends when this group holds `limit`, and no job may pass its allocation without rounding up.
  const branch* group = nullptr;
  double limit = unlimited;
  bool one_match = false;
};

class group_loop {
public:
  explicit group_loop(negotiation& cycle)
      : cycle_(cycle),
        branches_(cycle.books.branches),
        parties_(cycle.books.parties),
        listed_(branches_.size()),
        first_open_(parties_.size()) {
    for (std::size_t index = 0; index < parties_.size(); ++index) {
      const party& each = parties_[index];
      if (!each.lines.empty() || each.usage + each.stale_running > 0) listed_[each.branch].push_back(index);
    }
  }

  void run() {
    if (cycle_.rules.groups.size() == 1) {
      negotiate(listed_[0], {});
      return;
    }
    keep_promises();
    for (std::int64_t round = 0; round < cycle_.rules.rounds; ++round) {
      if (round > 0) allocate(branches_);
      if (!run_round()) break;
    }
    if (cycle_.rules.groups.any_autoregroups()) regroup();
    hand_out_leftovers();
  }

private:
  template <class... Arguments>
  void log(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (logging()) cycle_.result.log.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  bool logging() const { return cycle_.with_log && cycle_.result.log.size() < most_log_lines; }

  /// With autoregroup, the root's submitters wait for `regroup`.
  bool waits_for_regroup(std::size_t index) const {
    return index == 0 && cycle_.rules.groups.any_autoregroups();
  }

  /// The cores that were recalled for a group must not go back to their holder, whoever sorts first.
  void keep_promises() {
    const auto& credits = cycle_.pool.carried.credits;
    const auto has_promise = [](const auto& entry) { return entry.second.promised > 0; };
    if (cycle_.sale.sold_out() || std::ranges::none_of(credits, has_promise)) return;
    sort_groups();
    for (const std::size_t index : order_) {
      branch& group = branches_[index];
      const auto credit = credits.find(group.id);
      if (credit == credits.end() || !has_promise(*credit) || waits_for_regroup(index)) continue;
      const double allocation = std::exchange(group.allocation, credit->second.promised);
      negotiate(listed_[index], {cycle_.books.group_caps(), &group, group.allocation});
      group.allocation = allocation;
    }
  }

  /// Whether another round could change anything.
  bool run_round() {
    if (cycle_.sale.sold_out() && !logging()) return false;
    ++cycle_.result.work.rounds;
    log_allocations();
    sort_groups();
    std::vector<double> before;
    before.reserve(branches_.size());
    double widest_gap = 0;
    for (const branch& group : branches_) {
      before.push_back(group.usage);
      widest_gap = std::max(widest_gap, group.allocation - group.usage);
    }
    const double rate = std::max(cycle_.rules.round_robin_rate, widest_gap / most_round_robin_steps);
    double step = 0;
    bool hopeful = false;
    do {
      step = std::min(step + rate, widest_gap);
      ++cycle_.result.work.round_robin_iterations;
      log("group quotas: entering RR iteration n= {:g}", step);
      hopeful = false;
      for (const std::size_t index : order_) {
        if (!waits_for_regroup(index))
          hopeful |= visit(index, before[index], step < widest_gap ? step / widest_gap : 1);
      }
    } while (step < widest_gap && ((hopeful && !cycle_.sale.sold_out()) || logging()));
    return cut_unused_demand();
  }

  bool cut_unused_demand() {
    bool any = false;
    for (std::size_t index = 0; index < branches_.size(); ++index) {
      branch& group = branches_[index];
      if (waits_for_regroup(index) || group.usage >= group.allocation - tolerance) continue;
      any |= group.demand > group.usage;
      group.demand = group.usage;
    }
    return any;
  }

  /// Lets a group go `progress` of the way from `before` to its allocation. Says whether it may want more.
  bool visit(std::size_t index, double before, double progress) {
    const branch& group = branches_[index];
    const std::string& name = group.rules->name;
    const bool has_enough = group.usage >= group.allocation - tolerance;
    if (group.allocation <= 0) {
      log("Group {} - skipping, zero slots allocated", name);
    } else if (has_enough && !cycle_.rules.considers_preemption) {
      log("Group {} - skipping, at or over quota (quota={:g}) (usage={:g}) (allocation={:g})", name,
          group.quota, group.usage, group.allocation);
    } else if (listed_[index].empty()) {
      log("Group {} - skipping, no submitters (usage={:g})", name, group.usage);
    } else {
      const caps binding = cycle_.books.group_caps();
      const double goal = std::min(group.allocation, before + (group.allocation - before) * progress);
      const double limit = std::min(goal, group.usage + cycle_.books.headroom(index, binding));
      log("Group {} - BEGIN NEGOTIATION with a quota limit of {:g}", name, limit);
      negotiate(listed_[index], {binding, &group, round_down(limit)});
      return !has_enough && !listed_[index].empty();
    }
    return false;
  }

  /// The root's submitters and those of autoregroup groups share what is left, by user priority alone.
  void regroup() {
    std::vector<std::size_t> everyone = std::exchange(listed_[0], {});
    for (std::size_t index = 0; index < parties_.size(); ++index) {
      if (!branches_[parties_[index].branch].rules->autoregroups || parties_[index].lines.empty()) continue;
      for (line& each : parties_[index].lines) {
        if (each.stopped_by == obstacle::quota) each.stopped_by.reset();
      }
      first_open_[index] = 0;
      everyone.push_back(index);
    }
    if (everyone.empty())
      return log("Group {} - skipping, no submitters (usage=0)", branches_[0].rules->name);
    log("Group {} - BEGIN NEGOTIATION with a quota limit of {:g}", branches_[0].rules->name,
        cycle_.books.pool_size);
    negotiate(everyone, {});
  }

  /// What the rounds left, because of remainders, wide jobs or picky ones, goes to whoever a quota still
  /// allows, a job for each group in turn.
  void hand_out_leftovers() {
    if (cycle_.sale.sold_out()) return;
    std::vector<std::size_t> takers;
    for (const std::size_t index : order_) {
      std::erase_if(listed_[index], [&](std::size_t party) { return !has_open_line(party); });
      if (!listed_[index].empty()) takers.push_back(index);
    }
    while (!takers.empty()) {
      std::vector<std::size_t> served;
      for (const std::size_t index : takers) {
        if (cycle_.books.headroom(index, caps::whole_path) <= tolerance) continue;
        if (negotiate(listed_[index], {.binding = caps::whole_path, .one_match = true}))
          served.push_back(index);
      }
      takers = std::move(served);
    }
  }

  bool has_open_line(std::size_t party) {
    const std::vector<line>& lines = parties_[party].lines;
    std::size_t& first = first_open_[party];
    while (first < lines.size() && !lines[first].open()) ++first;
    return first < lines.size();
  }

  /// Serves `listed`, and takes off it those who can get nothing more. Says whether it matched anything.
  bool negotiate(std::vector<std::size_t>& listed, const bounds& within) {
    std::erase_if(listed, [&](std::size_t party) {
      if (!parties_[party].lines.empty()) return false;
      log("Filtering submitter {} with no idle jobs", parties_[party].who->name);
      return true;
    });
    const auto goes_on = [&] {
      return !cycle_.sale.sold_out() && (!within.group || within.group->usage < within.limit - tolerance);
    };
    if (listed.empty() || !goes_on()) return false;
    ++cycle_.result.work.negotiations;

    using place = std::pair<turn, std::size_t>;  // With the line that the party has come to.
    std::priority_queue<place, std::vector<place>, std::greater<>> queue;
    const auto queue_up = [&](std::size_t party, std::size_t from) {
      queue.emplace(cycle_.books.turn_of(party, parties_[party].usage), from);
    };
    for (const std::size_t party : listed) queue_up(party, first_open_[party]);
    bool matched = false;
    while (!queue.empty() && goes_on() && !(matched && within.one_match)) {
      const std::size_t party = std::get<3>(queue.top().first);
      std::size_t from = queue.top().second;
      queue.pop();
      const std::vector<line>& lines = parties_[party].lines;
      while (from < lines.size() && !serve(party, from, within)) ++from;
      if (from == lines.size()) {
        parties_[party].searches.next = parties_[party].searches.ran_out_at.value_or(0);
        continue;
      }
      matched = true;
      queue_up(party, from);
    }
    std::erase_if(listed, [&](std::size_t party) { return !has_open_line(party); });
    return matched;
  }

  /// Whether this cycle searches for that line, see `bookmark`.
  bool has_its_turn(std::size_t party, std::size_t index) {
    effort_book& efforts = cycle_.sale.efforts();
    const classad::ad& job = *parties_[party].lines[index].request->ad;
    if (efforts.searches_freely(job)) return true;
    bookmark& mark = parties_[party].searches;
    if (index < mark.resumes_at) return false;
    if (mark.resumes_at > 0 && !std::exchange(mark.has_resumed, true)) efforts.renew_searches(job);
    if (efforts.may_search(job)) return true;
    // The search before it may have been cut short, so that is repeated if the mark still moves on.
    if (!mark.ran_out_at) mark.ran_out_at = std::max(index, mark.resumes_at + 2) - 1;
    return false;
  }

  bool serve(std::size_t party, std::size_t index, const bounds& within) {
    line& waiting = parties_[party].lines[index];
    if (!waiting.open()) return false;
    if (!has_its_turn(party, index)) {
      waiting.stopped_by = obstacle::no_room;
      return false;
    }
    obstacle cause = obstacle::no_room;
    bool past_allocation = false;
    const candidate* chosen = cycle_.sale.best(*waiting.request, [&](const fit& terms) {
      if (const auto blocked = cycle_.books.check({party, terms.weight, terms.limits}, within.binding)) {
        cause = blocked->cause;
        return false;
      }
      const branch* group = within.group;
      if (!group || group->usage + terms.weight <= group->allocation + tolerance) return true;
      past_allocation = true;
      return may_round_up(*group, group->usage, terms.weight, group->credit);
    });
    if (chosen) {
      cycle_.grant(party, waiting, *chosen);
    } else if (!past_allocation) {
      waiting.stopped_by = cause;
    }
    return chosen != nullptr;
  }

  void sort_groups() {
    std::vector<double> keys;
    keys.reserve(branches_.size());
    for (const branch& group : branches_)
      keys.push_back(sort_key(cycle_.rules, group, group.usage, cycle_.pool.now));
    order_.resize(branches_.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](std::size_t index) { return keys[index]; });
  }

  void log_allocations() {
    if (!logging()) return;
    std::size_t requesting = 0;
    std::size_t served = 0;
    double requested = 0;
    double allocated = 0;
    for (const branch& group : branches_) {
      log("group quotas: group= {}  quota= {:g}  requested= {:g}  allocated= {:g}  unallocated= {:g}",
          group.rules->name, group.quota, group.demand, group.allocation,
          std::max(group.demand - group.allocation, 0.0));
      requesting += group.demand > 0 ? 1 : 0;
      served += group.allocation > 0 ? 1 : 0;
      requested += group.demand;
      allocated += group.allocation;
    }
    const double slots = cycle_.books.pool_size;
    log("group quotas: groups= {}  requesting= {}  served= {}  unserved= {}  slots= {:g}  requested= {:g}  "
        "allocated= {:g}  surplus= {:g}",
        branches_.size(), requesting, served, requesting - served, slots, requested, allocated,
        std::max(slots - allocated, 0.0));
  }

  negotiation& cycle_;
  std::vector<branch>& branches_;
  std::vector<party>& parties_;
  /// For each branch, the parties that have not left it yet.
  std::vector<std::vector<std::size_t>> listed_;
  /// For each party, a line before which none is open.
  std::vector<std::size_t> first_open_;
  /// The branches, by GROUP_SORT_EXPR.
  std::vector<std::size_t> order_;
};

}  // namespace

void run_group_loop(negotiation& cycle) {
  group_loop(cycle).run();
}

}  // namespace troupe::actors::shares
