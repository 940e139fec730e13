#include "runtime/process/keeper/run_series.hpp"

#include <algorithm>
#include <utility>

namespace troupe::process {
namespace {

void add_earlier_runs(usage& used, const usage& earlier) {
  used.user_cpu_us += earlier.user_cpu_us;
  used.system_cpu_us += earlier.system_cpu_us;
  used.peak_memory_kib = std::max(used.peak_memory_kib, earlier.peak_memory_kib);
  used.disk_kib = std::max(used.disk_kib, earlier.disk_kib);
}

}  // namespace

void run_series::begin(const run_job& order) {
  order_.reset();
  if (!order.terms.may_run_again) return;
  *this = {};
  order_ = order;
  order_->terms.appends = true;
}

std::optional<run_job> run_series::next_order() {
  return std::exchange(has_ended_, false) ? order_ : std::nullopt;
}

bool run_series::admit(keeper_event& event) {
  if (!order_) return true;
  if (std::holds_alternative<job_started>(event)) return !std::exchange(has_started_, true);
  if (auto* report = std::get_if<usage_report>(&event)) add_earlier_runs(report->used, earlier_);
  if (const auto* piece = std::get_if<streamed_output>(&event))
    streamed_.at(piece->is_error ? 1 : 0) = piece->offset + piece->bytes.size();
  if (auto* ended = std::get_if<job_ended>(&event)) {
    add_earlier_runs(ended->used, earlier_);
    earlier_ = ended->used;
    has_ended_ = true;
  }
  return true;
}

}  // namespace troupe::process
