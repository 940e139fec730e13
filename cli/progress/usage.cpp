#include "cli/progress/usage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "cli/progress/wording.hpp"

namespace troupe::cli::progress {

namespace {

using figures = usage_review::figures;

constexpr double headroom = 1.25;
/// Run times are whole seconds, so a shorter job's share of a CPU means little.
constexpr double least_seconds_for_cpus = 10;
/// The defaults, below which a smaller request gains nothing.
constexpr double least_memory_mib = 128;
constexpr double least_disk_mib = 1024;

/// A request that is an expression got its value from the slot.
void note_use(figures& so_far, const classad::ad& job, const classad::name& usage,
              const classad::name& request, const classad::name& provisioned, double unit = 1) {
  const classad::expr* written = job.find(request);
  const std::optional<double> asked = job.real(written && written->literal() ? request : provisioned);
  const std::optional<double> used = job.real(usage);
  if (!used || !asked || !(*asked > 0)) return;
  so_far.requests_differ |= so_far.asked > 0 && so_far.asked != *asked * unit;
  so_far.asked = std::max(so_far.asked, *asked * unit);
  so_far.used = std::max(so_far.used, *used * unit);
}

std::optional<double> better_cpus(const figures& seen) {
  if (seen.used > 1.5 * seen.asked) return std::round(seen.used);
  const double enough = std::max(std::ceil(seen.used), 1.0);
  return enough <= seen.asked / 2 ? std::optional(enough) : std::nullopt;
}

std::optional<double> better_size(const figures& seen, double least) {
  const double needed = std::max(seen.used * headroom, least);
  const double step = std::max(std::exp2(std::floor(std::log2(needed))) / 4, least);
  const double enough = std::ceil(needed / step) * step;
  const bool is_tight = seen.used > 0.9 * seen.asked;
  const bool is_wasteful = enough <= seen.asked / 2 && seen.asked - enough >= 2 * least;
  return is_tight || is_wasteful ? std::optional(enough) : std::nullopt;
}

std::string request_text(double mib) {
  return std::fmod(mib, 1024) == 0 ? fmt::format("{:.0f}GB", mib / 1024) : fmt::format("{:.0f}MB", mib);
}

}  // namespace

std::vector<std::string> usage_review::attributes() {
  return state_attributes({attr::last_remote_wall_clock_time, attr::cpus_usage, attr::request_cpus,
                           attr::cpus_provisioned, attr::memory_usage, attr::request_memory,
                           attr::memory_provisioned, attr::disk_usage, attr::request_disk,
                           attr::disk_provisioned});
}

void usage_review::add(const classad::ad& job) {
  // Local and grid jobs have no slot.
  if (state_of(job) != job_state::succeeded || !job.contains(attr::cpus_provisioned)) return;
  clusters_differ_ |= jobs_++ > 0 && id_of(job).cluster != cluster_;
  cluster_ = id_of(job).cluster;
  if (job.real(attr::last_remote_wall_clock_time) >= least_seconds_for_cpus)
    note_use(cpus_, job, attr::cpus_usage, attr::request_cpus, attr::cpus_provisioned);
  note_use(memory_, job, attr::memory_usage, attr::request_memory, attr::memory_provisioned);
  note_use(disk_, job, attr::disk_usage, attr::request_disk, attr::disk_provisioned, 1.0 / 1024);
}

std::string usage_review::text(std::int64_t succeeded) const {
  std::vector<std::string> parts;
  std::string advice;
  const auto advise = [&](std::string_view command, const figures& seen, double better,
                          const std::string& value) {
    if (seen.requests_differ) return;
    advice += fmt::format("  {:<9}{} = {}, so that {}\n", "try", command, value,
                          better < seen.asked ? "more jobs can run at once" : "each job has enough");
  };
  const auto up_to = [](const figures& seen) { return seen.requests_differ ? "up to " : ""; };
  if (cpus_.asked > 0) {
    parts.push_back(fmt::format("CPUs {:.1f} of {}{:g}", cpus_.used, up_to(cpus_), cpus_.asked));
    if (const auto better = better_cpus(cpus_))
      advise("request_cpus", cpus_, *better, fmt::format("{:.0f}", *better));
  }
  for (const auto& [name, seen, least] :
       {std::tuple{"memory", memory_, least_memory_mib}, {"disk", disk_, least_disk_mib}}) {
    if (seen.asked == 0) continue;
    parts.push_back(fmt::format("{} {} of {}{}", name, size_text(seen.used * 1024), up_to(seen),
                                size_text(seen.asked * 1024)));
    if (const auto better = better_size(seen, least))
      advise(fmt::format("request_{}", name), seen, *better, request_text(*better));
  }
  if (parts.empty() || clusters_differ_) return "";
  return fmt::format("  {:<9}{}{}\n{}", "peak", fmt::join(parts, ", "),
                     jobs_ < succeeded ? fmt::format(" (in {} of the jobs)", jobs_) : "", advice);
}

}  // namespace troupe::cli::progress
