#include "actors/shares/internal/market.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "actors/shares/limits.hpp"

namespace troupe::actors::shares {

namespace {

/// Bounds the memory of a cycle with many distinct requests. Past it, they are judged afresh.
constexpr std::size_t most_candidates_kept = 500'000;

double ordered_rank(std::optional<double> rank) {
  return rank && !std::isnan(*rank) ? *rank : std::numeric_limits<double>::lowest();
}

}  // namespace

resources capacity_of(const classad::ad& machine) {
  static const classad::name cpus{"TotalSlotCpus"}, memory{"TotalSlotMemory"}, disk{"TotalSlotDisk"};
  const resources free = resources_of(machine);
  return {machine.integer(cpus).value_or(free.cpus), machine.integer(memory).value_or(free.memory_mib),
          machine.integer(disk).value_or(free.disk_kib)};
}

market::market(const policy& rules, const snapshot& pool) : rules_(rules), pool_(pool) {
  stalls_.reserve(pool.offers.size());
  for (std::size_t index = 0; index < pool.offers.size(); ++index) {
    stalls_.push_back({index, pool.offers[index].ad, resources_of(pool.offers[index].ad)});
    free_cpus_ += std::max<std::int64_t>(stalls_.back().room.cpus, 0);
  }
  const auto machine = [&](const stall& each) -> const address& { return pool.offers[each.offer].machine; };
  if (!std::ranges::is_sorted(stalls_, {}, machine)) std::ranges::sort(stalls_, {}, machine);
}

std::optional<std::size_t> market::find_stall(const address& machine) const {
  const auto address_of = [&](const stall& each) -> const address& {
    return pool_.offers[each.offer].machine;
  };
  const auto found = std::ranges::lower_bound(stalls_, machine, {}, address_of);
  if (found == stalls_.end() || address_of(*found) != machine) return std::nullopt;
  return static_cast<std::size_t>(found - stalls_.begin());
}

std::optional<fit> market::judge(const classad::ad& job, const classad::ad& slot) {
  ++judgements_;
  const auto share = share_for(job, slot, pool_.now);
  if (!share || !classad::matches(job, slot, pool_.now)) return std::nullopt;
  return fit{*share, rules_.weigh(slot, *share), limits_on(job, slot, pool_.now)};
}

std::optional<fit> market::judge(const classad::ad& job, std::size_t stall, const resources& room) {
  if (room.cpus < 1) return std::nullopt;
  classad::ad slot = stalls_[stall].ad;
  set_resources(slot, room);
  return judge(job, slot);
}

double market::rank_by(const classad::expr& knob, const classad::ad& slot, const classad::ad& job) const {
  return ordered_rank(classad::evaluate(knob, slot, &job, pool_.now).as_real());
}

slot_ranks market::ranks_of(const classad::ad& job, const classad::ad& slot) const {
  return {rank_by(rules_.pre_job_rank, slot, job), ordered_rank(classad::rank(job, slot, pool_.now)),
          rank_by(rules_.post_job_rank, slot, job)};
}

market::knowledge& market::knowledge_of(const job_request& request) {
  knowledge& known = known_[request.id];
  // Ids come from many queue servers, so an equal id is only a hint of an equal request.
  if (known.request && known.request != request.ad && *known.request != *request.ad) known = {};
  known.request = request.ad;
  return known;
}

void market::consider(knowledge& known, std::size_t stall) {
  const auto& [offer, ad, room, version, emptied] = stalls_[stall];
  if (room.cpus < 1) return;
  auto terms = judge(*known.request, ad);
  if (!terms) return;
  const slot_ranks ranks = stalls_.size() > 1 ? ranks_of(*known.request, ad) : slot_ranks{};
  known.candidates.insert({ranks, stall, version, std::move(*terms)});
}

const candidate* market::best(const job_request& request, const std::function<bool(const fit&)>& acceptable) {
  if (sold_out()) return nullptr;
  if (candidates_kept_ > most_candidates_kept) {
    known_.clear();
    candidates_kept_ = 0;
  }
  knowledge& known = knowledge_of(request);
  if (!known.seen) {
    for (std::size_t index = 0; index < stalls_.size(); ++index) consider(known, index);
    candidates_kept_ += known.candidates.size();
  }
  for (std::size_t change = known.seen.value_or(carved_.size()); change < carved_.size(); ++change) {
    const auto [stall, version] = carved_[change];
    if (version == stalls_[stall].version) consider(known, stall);
  }
  known.seen = carved_.size();

  for (auto each = known.candidates.begin(); each != known.candidates.end();) {
    if (each->version != stalls_[each->stall].version) {
      each = known.candidates.erase(each);
    } else if (acceptable(each->terms)) {
      return &*each;
    } else {
      ++each;
    }
  }
  return nullptr;
}

void market::carve(std::size_t stall, const resources& share) {
  auto& [offer, ad, room, version, emptied] = stalls_[stall];
  free_cpus_ -= std::clamp<std::int64_t>(room.cpus, 0, share.cpus);
  set_resources(ad, room -= share);
  carved_.emplace_back(stall, ++version);
}

const classad::ad& market::emptied(std::size_t stall) {
  std::optional<classad::ad>& whole = stalls_[stall].emptied;
  if (!whole) {
    whole = pool_.offers[stalls_[stall].offer].ad;
    set_resources(*whole, capacity_of(*whole));
  }
  return *whole;
}

const fit* market::ever_fits(const job_request& request) {
  knowledge& known = knowledge_of(request);
  if (!std::exchange(known.tried_emptied, true)) {
    for (std::size_t index = 0; index < stalls_.size() && !known.on_emptied; ++index) {
      known.on_emptied = judge(*request.ad, emptied(index));
    }
  }
  return known.on_emptied ? &*known.on_emptied : nullptr;
}

}  // namespace troupe::actors::shares
