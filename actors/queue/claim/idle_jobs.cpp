#include "actors/queue/claim/idle_jobs.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "runtime/classad/codec.hpp"

namespace troupe::actors::queue {

namespace {

/// Past this many priorities in one request, the rest are reported as one: a cycle seldom gets that far.
constexpr std::size_t most_levels = 64;

std::int64_t priority_of(const job& row) {
  return row.ad.integer(attr::job_prio, nullptr, /*now=*/0).value_or(0);
}

}  // namespace

bool idle_jobs::entry::operator<(const entry& other) const {
  if (priority != other.priority) return priority > other.priority;
  return std::pair(row->cluster->serial, row->proc) < std::pair(other.row->cluster->serial, other.row->proc);
}

idle_jobs::idle_jobs()
    : attributes_{attr::requirements, attr::rank, attr::request_cpus, attr::request_memory,
                  attr::request_disk} {
  std::ranges::sort(attributes_);
}

idle_jobs::signature idle_jobs::signature_of(const classad::ad& ad) const {
  classad::closure reach = classad::closure_of(ad, attributes_);
  signature made{.open_ended = reach.open_ended, .ad = share(ad.projected(reach.own))};
  made.reads = std::move(reach.own);
  classad::append_msgpack(made.text, *made.ad);
  return made;
}

const idle_jobs::signature& idle_jobs::signature_of(const job& row) {
  if (row.cluster != last_cluster_) {
    last_cluster_ = row.cluster;
    cluster_signature_ = signature_of(*row.cluster->ad);
  }
  const bool differs =
      cluster_signature_.open_ended || std::ranges::any_of(row.ad, [&](const classad::attribute& own) {
        return std::ranges::binary_search(cluster_signature_.reads, own.name);
      });
  return differs ? job_signature_ = signature_of(row.ad) : cluster_signature_;
}

void idle_jobs::add(job_ptr row) {
  const signature& kind = signature_of(*row);
  auto& group = *requests_.try_emplace(kind.text).first;
  request& joined = group.second;
  entry added{priority_of(*row), std::move(row)};
  const bool leads = joined.jobs.empty() || added < *joined.jobs.begin();
  if (joined.jobs.empty()) {
    joined.id = std::hash<std::string>{}(kind.text);
    joined.ad = kind.ad;
    by_id_[joined.id] = &joined;
  } else if (leads) {
    ranking_.erase(&group);
  }
  ++joined.levels[added.priority];
  joined.jobs.insert(joined.jobs.end(), std::move(added));
  if (leads) ranking_.insert(&group);
}

void idle_jobs::remove(const job_ptr& row) {
  const auto group = requests_.find(signature_of(*row).text);
  if (group == requests_.end()) return;
  const auto position = group->second.jobs.find({priority_of(*row), row});
  if (position != group->second.jobs.end()) erase(*group, position);
}

void idle_jobs::erase(request_map::value_type& group, std::set<entry>::iterator position) {
  request& left = group.second;
  const bool led = position == left.jobs.begin();
  if (led) ranking_.erase(&group);
  if (--left.levels[position->priority] == 0) left.levels.erase(position->priority);
  left.jobs.erase(position);
  if (left.jobs.empty()) {
    by_id_.erase(left.id);
    requests_.erase(requests_.find(group.first));
  } else if (led) {
    ranking_.insert(&group);
  }
}

void idle_jobs::widen(const std::vector<classad::name>& attributes) {
  std::vector<classad::name> merged = attributes_;
  merged.insert(merged.end(), attributes.begin(), attributes.end());
  std::ranges::sort(merged);
  merged.erase(std::unique(merged.begin(), merged.end()), merged.end());
  if (merged == attributes_) return;

  attributes_ = std::move(merged);
  ranking_.clear();
  by_id_.clear();
  last_cluster_.reset();
  for (const auto& [text, old] : std::exchange(requests_, {})) {
    for (const entry& each : old.jobs) add(each.row);
  }
}

job_request idle_jobs::find(std::uint64_t request) const {
  const auto found = by_id_.find(request);
  if (found == by_id_.end()) return {request};
  return {request, found->second->ad, static_cast<std::int64_t>(found->second->jobs.size())};
}

std::vector<job_request> idle_jobs::demand() const {
  std::vector<std::pair<std::int64_t, job_request>> levels;
  for (const auto* group : ranking_) {
    const request& wanted = group->second;
    auto left = static_cast<std::int64_t>(wanted.jobs.size());
    auto level = wanted.levels.begin();
    for (std::size_t reported = 1; left > 0; ++reported, ++level) {
      const std::int64_t count = reported < most_levels ? level->second : left;
      levels.emplace_back(level->first, job_request{wanted.id, wanted.ad, count});
      left -= count;
    }
  }
  std::ranges::stable_sort(levels, std::greater<>(), [](const auto& level) { return level.first; });
  std::vector<job_request> ordered;
  ordered.reserve(levels.size());
  for (auto& [priority, wanted] : levels) ordered.push_back(std::move(wanted));
  return ordered;
}

job_ptr idle_jobs::take(const std::function<bool(std::uint64_t, const classad::ad&)>& suits) {
  const auto group = std::ranges::find_if(
      ranking_, [&](const auto* each) { return suits(each->second.id, *each->second.ad); });
  if (group == ranking_.end()) return nullptr;
  const auto best = (*group)->second.jobs.begin();
  job_ptr taken = best->row;
  erase(**group, best);
  return taken;
}

}  // namespace troupe::actors::queue
