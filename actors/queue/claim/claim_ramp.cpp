#include "actors/queue/claim/claim_ramp.hpp"

namespace troupe::actors::queue {

std::optional<claim_id> claim_ramp::next(time_point now) {
  if (waiting_.empty()) return std::nullopt;
  if (now >= next_sweep_) {
    next_sweep_ = now + patience / 2;
    std::erase_if(under_way_, [&](const auto& opened) { return opened.second <= now; });
  }
  if (under_way_.size() >= width) return std::nullopt;
  const claim_id claim = waiting_.front();
  waiting_.pop_front();
  under_way_.emplace(claim, now + patience);
  return claim;
}

void claim_ramp::answered(claim_id claim) {
  if (const auto found = under_way_.find(claim); found != under_way_.end()) found->second = time_point::max();
}

std::optional<time_point> claim_ramp::next_chance() const {
  return waiting_.empty() ? std::nullopt : std::optional(next_sweep_);
}

}  // namespace troupe::actors::queue
