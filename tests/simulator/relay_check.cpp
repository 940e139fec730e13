#include "tests/simulator/relay_check.hpp"

#include "actors/link/link_table.hpp"

namespace troupe::testing::simulator {

void relay_check::on_message(const member& sender, const actors::envelope& mail) {
  if (const auto* opening = mail.content.get<actors::open_circuit>()) {
    const member& target = scene_.named(opening->target);
    if (!sender.site.empty() && !target.site.empty() && sender.site != target.site) return;
    const std::string& pair = detours_[opening->circuit] = sender.name() + " and " + target.name();
    if (opening->detour.empty() || scene_.result.counts.faults == 0)
      scene_.violate("no needless relay", "{} ask for a relay, and need none", pair);
  } else if (const auto* data = mail.content.get<actors::circuit_data>()) {
    if (const auto found = detours_.find(data->circuit); found != detours_.end())
      last_used_ = {scene_.now(), found->second};
  }
}

std::string relay_check::open_detour() const {
  const bool is_open = last_used_ && scene_.now() - last_used_->first < 2 * actors::link::heartbeat_interval;
  return is_open ? last_used_->second : "";
}

}  // namespace troupe::testing::simulator
