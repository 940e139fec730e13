#include "actors/queue/claim/idle_jobs.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/work_limits.hpp"
#include "actors/shares/limits.hpp"
#include "runtime/classad/codec.hpp"

namespace troupe::actors::queue {

namespace {

/// Past this many priorities in one request, the rest are reported as one: a cycle seldom gets that far.
constexpr std::size_t most_levels = 64;

}  // namespace

const std::array<classad::name, 5>& priority_attributes() {
  static const std::array<classad::name, 5> sources{"PreJobPrio1", "PreJobPrio2", attr::job_prio,
                                                    "PostJobPrio1", "PostJobPrio2"};
  return sources;
}

idle_jobs::priority idle_jobs::priority_of(const job& row) {
  const classad::step_limit limit(attribute_steps);
  priority found{};
  std::ranges::transform(priority_attributes(), found.begin(), [&](const classad::name& source) {
    return row.ad.contains(source) ? row.ad.integer(source, nullptr, /*now=*/0).value_or(0) : 0;
  });
  return found;
}

bool idle_jobs::by_age::operator()(const job_ptr& a, const job_ptr& b) const {
  return std::pair(a->cluster->serial, a->proc) < std::pair(b->cluster->serial, b->proc);
}

bool idle_jobs::by_best_job::operator()(const request_map::value_type* a,
                                        const request_map::value_type* b) const {
  const priority& first = a->second.levels.begin()->first;
  const priority& second = b->second.levels.begin()->first;
  return first != second ? first > second : by_age()(a->second.best(), b->second.best());
}

idle_jobs::idle_jobs()
    : attributes_{attr::requirements,   attr::rank,         attr::request_cpus,
                  attr::request_memory, attr::request_disk, shares::concurrency_limits} {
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
  const priority urgency = priority_of(*row);
  insert(std::move(row), urgency);
}

void idle_jobs::insert(job_ptr row, const priority& urgency) {
  const signature& kind = signature_of(*row);
  auto& group = *requests_.try_emplace(kind.text).first;
  request& joined = group.second;
  const bool leads = joined.count == 0 || urgency > joined.levels.begin()->first ||
                     (urgency == joined.levels.begin()->first && by_age()(row, joined.best()));
  if (joined.count == 0) {
    joined.id = std::hash<std::string>{}(kind.text);
    joined.ad = kind.ad;
    by_id_[joined.id] = &joined;
  } else if (leads) {
    ranking_.erase(&group);
  }
  auto& level = joined.levels[urgency];
  joined.count -= std::ssize(level);
  level.insert(level.end(), std::move(row));
  joined.count += std::ssize(level);
  if (leads) ranking_.insert(&group);
}

void idle_jobs::remove(const job_ptr& row) {
  const auto group = requests_.find(signature_of(*row).text);
  if (group == requests_.end()) return;
  const auto level = group->second.levels.find(priority_of(*row));
  if (level != group->second.levels.end() && level->second.contains(row)) erase(*group, level, row);
}

void idle_jobs::erase(request_map::value_type& group, level_map::iterator level, const job_ptr& row) {
  request& left = group.second;
  const bool led = level == left.levels.begin() && !by_age()(left.best(), row);
  if (led) ranking_.erase(&group);
  level->second.erase(row);
  if (level->second.empty()) left.levels.erase(level);
  if (--left.count == 0) {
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
    for (const auto& [urgency, rows] : old.levels) {
      for (const job_ptr& row : rows) insert(row, urgency);
    }
  }
}

job_request idle_jobs::find(std::uint64_t request) const {
  const auto found = by_id_.find(request);
  if (found == by_id_.end()) return {request};
  return {request, found->second->ad, found->second->count};
}

std::vector<job_request> idle_jobs::demand() const {
  std::vector<std::pair<priority, job_request>> levels;
  for (const auto* group : ranking_) {
    const request& wanted = group->second;
    std::int64_t left = wanted.count;
    auto level = wanted.levels.begin();
    for (std::size_t reported = 1; left > 0; ++reported, ++level) {
      const std::int64_t count = reported < most_levels ? std::ssize(level->second) : left;
      levels.emplace_back(level->first, job_request{wanted.id, wanted.ad, count});
      left -= count;
    }
  }
  std::ranges::stable_sort(levels, std::greater<>(), [](const auto& level) { return level.first; });
  std::vector<job_request> ordered;
  ordered.reserve(levels.size());
  for (auto& [urgency, wanted] : levels) ordered.push_back(std::move(wanted));
  return ordered;
}

job_ptr idle_jobs::take(const std::function<bool(std::uint64_t, const classad::ad&)>& suits) {
  const auto group = std::ranges::find_if(
      ranking_, [&](const auto* each) { return suits(each->second.id, *each->second.ad); });
  if (group == ranking_.end()) return nullptr;
  job_ptr taken = (*group)->second.best();
  erase(**group, (*group)->second.levels.begin(), taken);
  return taken;
}

}  // namespace troupe::actors::queue
