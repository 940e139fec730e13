#include "actors/manager/cycle.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <queue>
#include <set>

namespace troupe::actors::manager {

namespace {

/// The offers as they shrink during a cycle.
struct market {
  std::vector<offer> offers;
  const slot_order& order;
  classad::moment now;
  /// Which offer each match so far was carved from.
  std::vector<std::size_t> carved;
  std::vector<std::size_t> times_carved = std::vector<std::size_t>(offers.size());
};

/// The offers that suit one request, best first. Each is judged once, and again only after it was carved.
class shortlist {
public:
  struct candidate {
    std::array<double, 3> ranks{};
    std::size_t offer = 0;
    std::size_t times_carved = 0;
    resources share;

    bool operator<(const candidate& other) const {
      return ranks != other.ranks ? ranks < other.ranks : offer > other.offer;
    }
  };

  shortlist(const classad::ad& request, const market& sale)
      : request_(request), sale_(sale), seen_(sale.carved.size()) {
    for (std::size_t index = 0; index < sale.offers.size(); ++index) consider(index);
  }

  const candidate* best() {
    for (; seen_ < sale_.carved.size(); ++seen_) consider(sale_.carved[seen_]);
    const auto outdated = [&](const candidate& top) {
      return top.times_carved != sale_.times_carved[top.offer];
    };
    while (!candidates_.empty() && outdated(candidates_.top())) candidates_.pop();
    return candidates_.empty() ? nullptr : &candidates_.top();
  }

private:
  void consider(std::size_t index) {
    const classad::ad& slot = sale_.offers[index].ad;
    const auto share = share_for(request_, slot, sale_.now);
    if (!share || !classad::matches(request_, slot, sale_.now)) return;
    const auto ordered = [](std::optional<double> rank) {
      return rank && !std::isnan(*rank) ? *rank : std::numeric_limits<double>::lowest();
    };
    const auto by = [&](const classad::expr& knob) {
      return ordered(classad::evaluate(knob, slot, &request_, sale_.now).as_real());
    };
    const double own_rank = ordered(classad::rank(request_, slot, sale_.now));
    candidates_.push({{by(sale_.order.before), own_rank, by(sale_.order.after)},
                      index,
                      sale_.times_carved[index],
                      *share});
  }

  const classad::ad& request_;
  const market& sale_;
  std::size_t seen_;
  std::priority_queue<candidate> candidates_;
};

/// How far one claimant has come through its requests.
struct progress {
  std::size_t request = 0;
  std::int64_t granted = 0;
  std::optional<shortlist> suitable;
};

const shortlist::candidate* next_match(progress& at, const std::vector<job_request>& requests,
                                       const market& sale) {
  for (; at.request < requests.size(); ++at.request, at.granted = 0, at.suitable.reset()) {
    if (at.granted >= requests[at.request].count) continue;
    if (!at.suitable) at.suitable.emplace(*requests[at.request].ad, sale);
    if (const auto* best = at.suitable->best()) return best;
  }
  return nullptr;
}

}  // namespace

std::vector<match> run_cycle(std::vector<offer> offers, const std::vector<claimant>& claimants,
                             const slot_order& order, classad::moment now) {
  market sale{std::move(offers), order, now};
  std::int64_t free_cpus = 0;
  for (const offer& each : sale.offers) free_cpus += std::max<std::int64_t>(resources_of(each.ad).cpus, 0);

  std::vector<progress> progresses(claimants.size());
  std::set<std::pair<std::int64_t, std::size_t>> turns;
  for (std::size_t index = 0; index < claimants.size(); ++index) {
    turns.emplace(claimants[index].demand.claimed_cpus, index);
  }

  std::vector<match> matches;
  while (!turns.empty() && free_cpus > 0) {
    const auto [held, index] = turns.extract(turns.begin()).value();
    const std::vector<job_request>& requests = claimants[index].demand.requests;
    progress& at = progresses[index];
    const auto* best = next_match(at, requests, sale);
    if (!best) continue;

    classad::ad& slot = sale.offers[best->offer].ad;
    set_resources(slot, resources_of(slot) -= best->share);
    sale.carved.push_back(best->offer);
    ++sale.times_carved[best->offer];
    ++at.granted;
    free_cpus -= best->share.cpus;
    matches.push_back({index, requests[at.request].id, best->offer, best->share});
    turns.emplace(held + best->share.cpus, index);
  }
  return matches;
}

}  // namespace troupe::actors::manager
