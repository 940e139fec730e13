#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "actors/shares/cycle.hpp"

namespace troupe::testing {

/// Matching as it is defined: each job in turn is evaluated against every machine, with nothing remembered.
class naive_matcher {
public:
  struct choice {
    std::size_t offer = 0;
    actors::resources share;

    friend bool operator==(const choice&, const choice&) = default;
  };
  using filter = std::function<bool(const classad::ad& slot, const actors::resources& share)>;

  naive_matcher(const actors::shares::policy& rules, const actors::shares::snapshot& pool)
      : rules_(rules), offers_(pool.offers), now_(pool.now) {}

  std::optional<choice> on(const classad::ad& job, std::size_t offer) const {
    const auto share = actors::share_for(job, offers_[offer].ad, now_);
    if (!share || !classad::matches(job, offers_[offer].ad, now_)) return std::nullopt;
    return choice{offer, *share};
  }

  std::optional<choice> best(const classad::ad& job, const filter& allowed = nullptr) const {
    std::optional<choice> found;
    std::array<double, 3> highest{};
    for (std::size_t offer = 0; offer < offers_.size(); ++offer) {
      const classad::ad& slot = offers_[offer].ad;
      const std::optional<choice> possible = on(job, offer);
      if (!possible || (allowed && !allowed(slot, possible->share))) continue;
      const std::array ranks{rank_by(rules_.pre_job_rank, slot, job), classad::rank(job, slot, now_),
                             rank_by(rules_.post_job_rank, slot, job)};
      if (!found || ranks > highest ||
          (ranks == highest && offers_[offer].machine < offers_[found->offer].machine)) {
        found = possible;
        highest = ranks;
      }
    }
    return found;
  }

  void take(const choice& chosen) {
    classad::ad& slot = offers_[chosen.offer].ad;
    actors::set_resources(slot, actors::resources_of(slot) -= chosen.share);
  }

private:
  double rank_by(const classad::expr& knob, const classad::ad& slot, const classad::ad& job) const {
    const double rank = classad::evaluate(knob, slot, &job, now_).as_real().value_or(NAN);
    return std::isnan(rank) ? std::numeric_limits<double>::lowest() : rank;
  }

  const actors::shares::policy& rules_;
  std::vector<actors::shares::offer> offers_;
  std::int64_t now_;
};

}  // namespace troupe::testing
