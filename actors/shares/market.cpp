#include "actors/shares/internal/market.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "actors/shares/limits.hpp"

namespace troupe::actors::shares {

namespace {

/// Bounds the memory of a cycle with many distinct requests. Past it, they are held against the pool afresh.
constexpr std::size_t most_bids_kept = 2'000'000;
/// Most requests could run on one of the first few machines, and then the rest need no look.
constexpr std::size_t machines_tried_singly = 8;

}  // namespace

market::market(const policy& rules, const snapshot& pool) : rules_(rules), pool_(pool) {
  if (pool.summary) {
    stalls_with_room_ = pool.summary->with_room.size();
    return;
  }
  offers_in_order_.resize(size());
  std::iota(offers_in_order_.begin(), offers_in_order_.end(), 0);
  std::ranges::sort(offers_in_order_, {},
                    [&](std::size_t offer) -> const address& { return pool.offers[offer].machine; });
  for (const offer& each : pool.offers) stalls_with_room_ += resources_of(each.ad).cpus > 0 ? 1 : 0;
}

stall& market::open(std::size_t stall) {
  const auto [entry, is_new] = stalls_.try_emplace(stall);
  if (is_new) {
    const classad::ad& offered = pool_.offers[offer_of(stall)].ad;
    entry->second = {offered, resources_of(offered), rules_.weighs_cpus_alone(offered)};
  }
  return entry->second;
}

std::optional<std::size_t> market::find_stall(const address& machine) const {
  std::size_t first = 0;
  for (std::size_t end = size(); first < end;) {
    const std::size_t middle = first + (end - first) / 2;
    const auto order = pool_.offers[offer_of(middle)].machine <=> machine;
    if (std::is_eq(order)) return middle;
    if (std::is_lt(order)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return std::nullopt;
}

std::optional<fit> market::judge(const classad::ad& job, const classad::ad& slot) {
  ++judgements_;
  const effort_book::look paid(efforts_, job, 1);
  const auto share = share_for(job, slot, pool_.now);
  if (!share || !classad::matches(job, slot, pool_.now)) return std::nullopt;
  fit terms{*share, rules_.weigh(slot, *share), limits_on(job, slot, pool_.now)};
  return paid.was_cut_short() ? std::nullopt : std::optional(std::move(terms));
}

std::optional<fit> market::judge(const classad::ad& job, std::size_t stall, const resources& room) {
  if (room.cpus < 1) return std::nullopt;
  classad::ad slot = at(stall).ad;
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
  // What was learnt without a reserve may be incomplete.
  if (known.request && known.request != request.ad && efforts_.is_exhausted(*known.request)) known = {};
  known.request = request.ad;
  return known;
}

showroom& market::free_room() {
  if (free_room_) return *free_room_;
  std::vector<const classad::ad*> slots;
  const auto enter = [&](std::size_t index) {
    const stall& each = at(index);
    if (each.room.cpus < 1) return;
    rows_.emplace_back(index, &each);
    slots.push_back(&each.ad);
  };
  if (pool_.summary) {
    std::ranges::for_each(pool_.summary->with_room, enter);
  } else {
    for (std::size_t index = 0; index < size(); ++index) enter(index);
  }
  return free_room_.emplace(rules_, slots, pool_.now);
}

void market::update_bids(knowledge& known) {
  if (bids_kept_ > most_bids_kept) {
    for (auto& [id, each] : known_) {
      each.bids = std::vector<bid>();
      each.edition.reset();
    }
    bids_kept_ = 0;
  }
  std::vector<bid>& bids = known.bids;
  std::vector<row_id> rows = free_room_->on_show(std::exchange(known.edition, free_room_->edition()));
  free_room_->keep_suitable(*known.request, rows);
  const std::vector<slot_ranks> ranks = free_room_->ranks_of(*known.request, rows);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    bids.push_back({ranks[index], rows[index], free_room_->edition()});
    std::push_heap(bids.begin(), bids.end());
  }
  bids_kept_ += rows.size();
  while (!bids.empty() && free_room_->changed_since(bids.front().row, bids.front().edition)) {
    std::pop_heap(bids.begin(), bids.end());
    bids.pop_back();
    --bids_kept_;
  }
}

const candidate* market::best(const job_request& request, const std::function<bool(const fit&)>& acceptable) {
  if (sold_out() || !efforts_.may_search(*request.ad)) return nullptr;
  knowledge& known = knowledge_of(request);
  effort_book::look paid(efforts_, *request.ad, stalls_with_room_, effort_book::look::kind::search);
  if (!choose(known, acceptable)) return nullptr;
  paid.note_match();
  return &chosen_;
}

bool market::choose(knowledge& known, const std::function<bool(const fit&)>& acceptable) {
  const classad::ad& job = *known.request;
  refused_cpus_.clear();
  if (!std::exchange(known.admitted, true)) {
    free_room().admit(job);
    std::vector<row_id> rows = free_room_->on_show(std::nullopt);
    free_room_->keep_suitable(job, rows);
    const std::optional<row_id> top = free_room_->highest(job, rows);
    if (!top) known.edition = free_room_->edition();
    if (top && takes(job, *top, acceptable)) return true;
    if (!refused_cpus_.empty() && !free_room_->asks_the_same_everywhere(job)) refused_cpus_.clear();
    if (std::ranges::all_of(rows, [&](row_id row) { return row == top || is_refused(row); })) return false;
  }
  update_bids(known);
  return takes_any(known, acceptable);
}

/// What a quota or limit refuses on one machine, it mostly refuses on all with as many free CPUs.
bool market::is_refused(row_id row) const {
  const stall& machine = *rows_[row].second;
  return machine.weighs_cpus_alone && std::ranges::count(refused_cpus_, machine.room.cpus) > 0;
}

bool market::takes(const classad::ad& job, row_id row, const std::function<bool(const fit&)>& acceptable) {
  const auto& [index, machine] = rows_[row];
  std::optional<fit> terms = judge(job, machine->ad);
  if (!terms) return false;
  if (acceptable(*terms)) {
    chosen_ = {index, std::move(*terms)};
    return true;
  }
  if (machine->weighs_cpus_alone) refused_cpus_.push_back(machine->room.cpus);
  return false;
}

bool market::takes_any(const knowledge& known, const std::function<bool(const fit&)>& acceptable) {
  const classad::ad& job = *known.request;
  if (known.bids.empty()) return false;
  if (takes(job, known.bids.front().row, acceptable)) return true;
  const bool uniform = known.bids.size() > 1 && free_room_->asks_the_same_everywhere(job);
  const bid* taken = nullptr;
  for (const bid& each : std::span(known.bids).subspan(1)) {
    if ((taken && each < *taken) || free_room_->changed_since(each.row, each.edition)) continue;
    if (!(uniform && is_refused(each.row)) && takes(job, each.row, acceptable)) taken = &each;
  }
  return taken != nullptr;
}

void market::carve(std::size_t stall, const resources& share) {
  auto& machine = open(stall);
  const bool had_room = machine.room.cpus > 0;
  set_resources(machine.ad, machine.room -= share);
  if (!had_room) return;
  if (machine.room.cpus < 1) --stalls_with_room_;
  if (!free_room_) return;
  const auto row = std::ranges::lower_bound(rows_, stall, {}, [](const auto& each) { return each.first; });
  free_room_->carved(static_cast<row_id>(row - rows_.begin()), machine.room);
}

const classad::ad& market::emptied(std::size_t stall) {
  std::optional<classad::ad>& whole = open(stall).emptied;
  if (!whole) {
    whole = pool_.offers[offer_of(stall)].ad;
    set_resources(*whole, capacity_of(*whole));
  }
  return *whole;
}

const fit* market::ever_fits(const job_request& request) {
  knowledge& known = knowledge_of(request);
  if (known.tried_emptied) return known.on_emptied ? &*known.on_emptied : nullptr;
  if (!efforts_.may_search(*request.ad)) return nullptr;
  known.tried_emptied = true;
  const effort_book::look paid(efforts_, *request.ad, size(), effort_book::look::kind::search);
  const auto fits_on = [&](std::size_t stall) {
    return (known.on_emptied = judge(*request.ad, emptied(stall))).has_value();
  };
  for (std::size_t stall = 0; stall < std::min(size(), machines_tried_singly); ++stall) {
    if (fits_on(stall)) return &*known.on_emptied;
  }
  if (size() <= machines_tried_singly) return nullptr;
  if (!whole_machines_) {
    std::vector<const classad::ad*> slots(size());
    for (std::size_t stall = 0; stall < size(); ++stall) slots[stall] = &emptied(stall);
    whole_machines_.emplace(rules_, slots, pool_.now);
  }
  whole_machines_->admit(*request.ad);
  std::vector<row_id> rows = whole_machines_->on_show(std::nullopt);
  whole_machines_->keep_suitable(*request.ad, rows);
  std::ranges::sort(rows);
  return std::ranges::any_of(rows, fits_on) ? &*known.on_emptied : nullptr;
}

}  // namespace troupe::actors::shares
