#include "cli/progress/pace.hpp"

namespace troupe::cli::progress {

void pace::observe(std::int64_t ended, clock::time_point now) {
  using namespace std::chrono_literals;
  latest_ = {ended, now};
  if (earlier_.empty() || (ended != earlier_.back().ended && now - earlier_.back().when >= 1s)) {
    earlier_.push_back(latest_);
  }
  while (earlier_.size() > 1 && now - earlier_[1].when >= 30s && ended - earlier_[1].ended >= 50) {
    earlier_.pop_front();
  }
}

std::optional<double> pace::jobs_per_second() const {
  if (earlier_.empty()) return std::nullopt;
  const sample& oldest = earlier_.front();
  if (latest_.ended <= oldest.ended || latest_.when <= oldest.when) return std::nullopt;
  return static_cast<double>(latest_.ended - oldest.ended) /
         std::chrono::duration<double>(latest_.when - oldest.when).count();
}

}  // namespace troupe::cli::progress
