#include "cli/progress/fit_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/resources.hpp"
#include "cli/progress/tally.hpp"
#include "cli/progress/wording.hpp"

namespace troupe::cli::progress {

namespace {

/// Calls `visit(proc, whole ad, misfit or null)` for each job.
template <class Visitor>
fit_report examine_each(const submit::submission& cluster, const classad::ad& from_server, fit_check& pool,
                        Visitor visit) {
  classad::ad common = cluster.cluster_ad;
  common.update(from_server);
  const actors::shared_ad parent = actors::share(std::move(common));
  fit_report report;
  for (std::size_t proc = 0; proc < cluster.jobs.size(); ++proc) {
    classad::ad job = cluster.jobs[proc];
    job.set(attr::proc_id, proc);
    job.set_parent(parent);
    const misfit* found = pool.examine(job);
    if (found != nullptr) report.add({0, static_cast<int>(proc)}, *found);
    visit(proc, job, found);
  }
  return report;
}

classad::expr expr_or_undefined(const classad::ad& source, const classad::name& attribute) {
  const classad::expr* found = source.find(attribute);
  return found != nullptr ? *found : classad::expr();
}

}  // namespace

void fit_report::add(job_id id, const misfit& found) {
  jobs_.push_back(id);
  if (found.lasting()) ++lasting_;
  for (const obstacle& each : found.obstacles) {
    const auto [place, is_new] = by_topic_.try_emplace(each.topic, groups_.size());
    if (is_new) groups_.push_back({each});
    group& same = groups_[place->second];
    ++same.jobs;
    same.amounts_differ |= each.amount != same.worst.amount;
    if (each.amount > same.worst.amount) same.worst = each;
  }
}

std::vector<std::string> fit_report::topics() const {
  std::vector<std::string> all;
  all.reserve(groups_.size());
  for (const group& each : groups_) all.push_back(each.worst.topic);
  return all;
}

bool fit_report::has_remedies() const {
  return std::ranges::any_of(groups_, [](const group& each) { return !each.worst.remedy.empty(); });
}

std::string fit_report::text() const {
  return jobs_.empty() ? "" : fmt::format("No machine fits {}:\n{}", ids_text(jobs_), problems());
}

void fit_report::set_cluster(int cluster) {
  for (job_id& id : jobs_) id.cluster = cluster;
}

std::string fit_report::lines(std::string obstacle::*part) const {
  constexpr std::size_t most_lines = 20;
  std::string all;
  std::size_t count = 0;
  for (const group& each : groups_) {
    if ((each.worst.*part).empty() || ++count > most_lines) continue;
    all += "  " + each.worst.*part;
    if (each.amounts_differ) {
      all += fmt::format(" (the largest of {})", jobs_text(each.jobs));
    } else if (each.jobs != std::ssize(jobs_)) {
      all += fmt::format(" ({})", jobs_text(each.jobs));
    }
    all += '\n';
  }
  return count > most_lines ? fmt::format("{}  and {} more\n", all, count - most_lines) : all;
}

fit_report examine_submission(const submit::submission& cluster, const classad::ad& from_server,
                              fit_check& pool) {
  return examine_each(cluster, from_server, pool, [](std::size_t, const classad::ad&, const misfit*) {});
}

fit_report fit_submission(submit::submission& cluster, const classad::ad& from_server, fit_check& pool) {
  // The first job's changes go into the cluster's ad, so that equal jobs still have no differences.
  classad::ad common_changes;
  const auto mend = [&](std::size_t proc, const classad::ad& job, const misfit* found) {
    classad::ad wanted = found != nullptr ? found->changes : classad::ad();
    if (proc == 0) {
      common_changes = wanted;
      cluster.cluster_ad.update(wanted);
    }
    for (const classad::attribute& changed : common_changes) {
      if (!wanted.contains(changed.name)) wanted.set(changed.name, expr_or_undefined(job, changed.name));
    }
    for (const auto& [name, content] : wanted) {
      if (content == expr_or_undefined(cluster.cluster_ad, name)) {
        cluster.jobs[proc].erase(name);
      } else {
        cluster.jobs[proc].set(name, content);
      }
    }
  };
  return examine_each(cluster, from_server, pool, mend);
}

}  // namespace troupe::cli::progress
