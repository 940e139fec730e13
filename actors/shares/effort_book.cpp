#include "actors/shares/internal/effort_book.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace troupe::actors::shares {

effort_book::effort_book(const policy& rules, const snapshot& pool)
    : rules_(rules), pool_(pool), spent_(pool.carried.efforts) {
  constexpr std::int64_t minute = 60;
  std::erase_if(spent_, [&](const auto& each) {
    return pool.now >= each.second.since + minute || pool.now < each.second.since;
  });
}

const std::string& effort_book::owner_of(const classad::ad& job) {
  if (owners_.empty()) {
    for (const submitter& each : pool_.submitters) {
      for (const job_request& request : each.requests) owners_.emplace(request.ad.get(), each.name);
    }
  }
  return owners_[&job];
}

std::int64_t effort_book::reserve_for(const classad::ad& job) {
  const auto found = spent_.empty() ? spent_.end() : spent_.find(owner_of(job));
  return std::max<std::int64_t>(
      rules_.steps_per_submitter - (found == spent_.end() ? 0 : found->second.steps), 0);
}

bool effort_book::searches_freely(const classad::ad& job) {
  const auto found = searched_.empty() ? searched_.end() : searched_.find(owner_of(job));
  return found == searched_.end() ||
         found->second < std::min(free_steps_of_a_cycle, rules_.steps_per_submitter);
}

void effort_book::count_search(const classad::ad& job, std::int64_t steps) {
  // Most cycles take fewer, and need not find out whose each request is.
  constexpr std::int64_t steps_of_nobody = 20'000;
  all_searched_ += steps;
  if (all_searched_ > steps_of_nobody) searched_[owner_of(job)] += steps;
}

void effort_book::charge(const classad::ad& job, std::int64_t steps) {
  const std::string& owner = owner_of(job);
  effort& account = spent_.try_emplace(owner, effort{pool_.now}).first->second;
  const bool had_reserve = account.steps < rules_.steps_per_submitter;
  account.steps += steps;
  if (!had_reserve || account.steps < rules_.steps_per_submitter) return;
  complaints_.push_back(
      fmt::format("The requests of {} have taken {} steps to evaluate (NEGOTIATOR_MAX_STEPS_PER_SUBMITTER), "
                  "so the costly ones wait for up to a minute",
                  owner, rules_.steps_per_submitter));
}

effort_book::look::look(effort_book& book, const classad::ad& job, std::size_t machines, kind of)
    : book_(book),
      job_(job),
      kind_(of),
      is_outermost_(!book.allowance_),
      free_steps_(free_steps_of_a_look + free_steps_for_a_machine * static_cast<std::int64_t>(machines)) {
  if (of == kind::search && !book.searches_freely(job)) free_steps_ = 0;
  if (is_outermost_) book.allowance_.emplace(free_steps_ + book.reserve_for(job));
}

effort_book::look::~look() {
  if (!is_outermost_) return;
  book_.allowance_.reset();
  if (kind_ == kind::search) book_.count_search(job_, std::min(meter_.steps(), free_steps_));
  if (meter_.steps() > free_steps_) book_.charge(job_, meter_.steps() - free_steps_);
}

}  // namespace troupe::actors::shares
