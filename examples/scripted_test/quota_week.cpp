// Runs a week of a pool's life under an admin's own quota configuration, and says what each group got.
#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <map>

#include "actors/protocol/share_messages.hpp"
#include "actors/shares/policy.hpp"
#include "runtime/system/error.hpp"
#include "tests/kit/pool.hpp"

namespace {

using namespace troupe;
using namespace troupe::testing;

struct group {
  std::string parent;
  /// With its subgroups, as are `running` and `peak`.
  double quota = 0;
  bool is_capped = false;
  int running = 0;
  int peak = 0;
  /// Of its own jobs.
  int submitted = 0;
  int started = 0;
  actors::duration longest_wait{};
};

/// Only what bears on shares, so that a whole pool's configuration can be given and reaches nothing real.
std::string share_knobs_in(const char* file) {
  const config::settings knobs = config::settings::load_file(file, "NEGOTIATOR");
  for (const std::string& warning : actors::shares::policy(knobs).warnings)
    fmt::print("Warning: {}\n", warning);
  std::string text;
  for (const config::definition& each : knobs.definitions()) {
    std::string name = to_upper(each.name);
    if (name.starts_with("NEGOTIATOR.")) name.erase(0, name.find('.') + 1);
    const bool matters = name.starts_with("GROUP_") || name.starts_with("NEGOTIATOR_") ||
                         name.starts_with("PREEMPTION_") || name.find("PRIO") != std::string::npos;
    if (matters && !name.starts_with("GROUP_USERS_"))
      text += fmt::format("{} = {}\n", name, knobs.string(name));
  }
  return text;
}

class week {
public:
  week(const char* file, int cpus)
      : cpus_(cpus),
        site_(share_knobs_in(file) + fmt::format("NUM_CPUS = {0}\nMEMORY = {0} * 1024\n", cpus)) {
    site_.remembers = false;
    site_.settle();
    const auto found = site_.call<actors::quotas_found>(actors::find_quotas{}, actors::names::negotiator);
    for (const actors::shared_ad& ad : found.groups) {
      const std::string name = ad->string("Name").value();
      if (!ad->contains("Parent")) continue;
      groups_[name] = {ad->string("Parent").value(), ad->real("SubtreeQuota").value(),
                       ad->string("SurplusPolicy") == "no"};
      if (ad->string("SurplusPolicy") == "regroup")
        up_from(name, [](group& each) { each.is_capped = false; });
    }
    if (groups_.empty()) throw input_error(fmt::format("{} has no GROUP_NAMES", file));
    site_.host.choose_script = [this](job_id) { return script{.runs_for = 4h + chance_.up_to(8h)}; };
    site_.host.on_run = [this](const run_news& news) { count(news); };
  }
  week(const week&) = delete;
  ~week() { site_.host.on_run = nullptr; }

  /// Put your own pool's habits here. These ask for about as much as the pool has, in bursts.
  void run() {
    const int largest_batch = std::max(3 * cpus_ / static_cast<int>(groups_.size()), 1);
    for (int shift = 0; shift < 7 * 3; ++shift) {
      for (auto& [name, each] : groups_) {
        if (has_subgroups(name) || (shift > 0 && chance_.one_in(3))) continue;
        const int count = chance_.between(1, largest_batch);
        each.submitted += count;
        const actors::submit_jobs jobs = site_.expand(
            fmt::format("accounting_group = {}\nrequest_memory = 128\njob_lease_duration = 86400\nqueue {}",
                        name, count));
        batches_.emplace_back(name, site_.now());
        site_.call<actors::jobs_submitted>(jobs);
      }
      site_.pass(8h);
    }
  }

  /// And your own expectations here.
  bool report() const {
    bool is_good = true;
    fmt::print("{:24} {:>7} {:>5} {:>10} {:>8} {:>13}\n", "GROUP", "QUOTA", "PEAK", "SUBMITTED", "STARTED",
               "LONGEST WAIT");
    for (const auto& [name, each] : groups_) {
      const char* trouble = each.is_capped && each.peak > std::ceil(each.quota) ? "  passed its quota"
                            : each.submitted > 0 && each.started == 0           ? "  never ran a job"
                                                                                : "";
      is_good = is_good && *trouble == '\0';
      fmt::print("{:24} {:7.1f} {:5} {:10} {:8} {:11} h{}\n", name, each.quota, each.peak, each.submitted,
                 each.started, each.longest_wait / 1h, trouble);
    }
    return is_good;
  }

private:
  bool has_subgroups(const std::string& name) const {
    return std::ranges::any_of(groups_, [&](const auto& each) { return each.second.parent == name; });
  }

  void up_from(const std::string& name, const std::function<void(group&)>& visit) {
    for (auto each = groups_.find(name); each != groups_.end(); each = groups_.find(each->second.parent))
      visit(each->second);
  }

  void count(const run_news& news) {
    const auto& [name, submitted] = batches_.at(static_cast<std::size_t>(news.job.cluster) - 1);
    const bool starts = news.what == run_news::kind::started;
    up_from(name, [&](group& each) { each.peak = std::max(each.peak, each.running += starts ? 1 : -1); });
    if (!starts || news.epoch > 1) return;
    group& own = groups_.at(name);
    ++own.started;
    own.longest_wait = std::max(own.longest_wait, site_.now() - submitted);
  }

  int cpus_;
  pool site_;
  dice chance_{1};
  std::map<std::string, group> groups_;
  /// The group and the time of each cluster.
  std::vector<std::pair<std::string, actors::time_point>> batches_;
};

}  // namespace

int main(int count, char** words) try {
  const std::string_view cpus = count == 3 ? words[2] : "";
  if (cpus.empty() || cpus.size() > 5 || cpus.front() == '0' ||
      cpus.find_first_not_of("0123456789") != std::string::npos)
    throw input_error("give a configuration file and the pool's CPUs, from 1 to 99999");
  week trial(words[1], std::stoi(words[2]));
  trial.run();
  return trial.report() ? 0 : 1;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "quota_week: %s\n", fault.what());
  return 2;
}
