#include "runtime/dag/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace troupe::dag {

namespace {

std::string ending_text(std::string_view subject, int code) {
  if (code == return_removed) return fmt::format("{} was removed", subject);
  if (code < 0) return fmt::format("{} died of signal {}", subject, -code);
  return fmt::format("{} exited with {}", subject, code);
}

}  // namespace

progress::progress(std::shared_ptr<const plan> whole)
    : plan_(std::move(whole)),
      as_parent_(*plan_, &dependency::parents),
      as_child_(*plan_, &dependency::children),
      nodes_(plan_->nodes.size()) {
  counts_[static_cast<std::size_t>(phase::waiting)] = nodes_.size();
  unmet_.reserve(plan_->dependencies.size());
  for (const dependency& each : plan_->dependencies)
    unmet_.push_back(static_cast<std::uint32_t>(each.parents.size()));
  for (node_index each = 0; each < nodes_.size(); ++each) {
    nodes_[each].blockers = static_cast<std::uint32_t>(as_child_[each].size());
    if (plan_->nodes[each].done) {
      enter(each, phase::done);
    } else if (nodes_[each].blockers == 0 && each != plan_->final_node) {
      begin(each);
    }
  }
  tell_children();
}

bool progress::fits(const fact& news) const {
  using enum fact::kind;
  if (news.what == removed) return !was_removed_;
  if (news.what == final_due) return awaits_final();
  if (news.node >= nodes_.size()) return false;
  const node_state& state = nodes_[news.node];
  if (news.what == pre_ended) return state.now == phase::pre;
  if (news.what == post_ended) return state.now == phase::post;
  if (news.what == not_submitted) return state.now == phase::submit;
  if (news.what == submitted) return state.now == phase::submit && news.number > 0;
  if (news.what != job_ended || state.now != phase::queued || news.cluster != state.cluster) return false;
  const auto& codes = try_of(news.node).codes;
  return news.number >= 0 && news.number < std::ssize(codes) && !codes[static_cast<std::size_t>(news.number)];
}

bool progress::apply(const fact& news) {
  if (!fits(news)) return false;
  const node_index node = news.node;
  if (!news.cause.empty()) tries_[node].cause = news.cause;
  switch (news.what) {
    case fact::kind::pre_ended:
      after_pre(node, news.code);
      break;
    case fact::kind::submitted:
      nodes_[node].cluster = news.cluster;
      tries_[node].codes.resize(static_cast<std::size_t>(news.number));
      enter(node, phase::queued);
      break;
    case fact::kind::not_submitted:
      tries_[node].job_return = return_not_submitted;
      after_jobs(node);
      break;
    case fact::kind::job_ended:
      note_job(news);
      break;
    case fact::kind::post_ended:
      aborts(node, news.code);
      conclude(node, news.code, "its POST script");
      break;
    case fact::kind::removed:
      was_removed_ = true;
      stop_ = workflow_status::removed;
      stops_final_ = !awaits_final();
      break;
    case fact::kind::final_due:
      begin(*plan_->final_node);
      break;
  }
  tell_children();
  return true;
}

void progress::enter(node_index node, phase next) {
  --counts_[static_cast<std::size_t>(std::exchange(nodes_[node].now, next))];
  ++counts_[static_cast<std::size_t>(next)];
  changed_.push_back(node);
  if (next >= phase::done) ended_.push_back(node);
}

void progress::begin(node_index node) {
  if (plan_->nodes[node].has(script_kind::pre)) return enter(node, phase::pre);
  begin_jobs(node);
}

void progress::after_pre(node_index node, int code) {
  const dag::node& rules = plan_->nodes[node];
  node_try& current = tries_[node];
  current.pre_return = code;
  const bool aborted = aborts(node, code);
  if (code == rules.pre_skip) return conclude(node, 0, "");
  if (code == 0) return begin_jobs(node);
  if (aborted || !plan_->always_runs_post || !rules.has(script_kind::post))
    return conclude(node, code, "its PRE script");
  current.job_return = return_skipped;
  enter(node, phase::post);
}

void progress::begin_jobs(node_index node) {
  if (!plan_->nodes[node].noop) return enter(node, phase::submit);
  after_jobs(node);
}

void progress::note_job(const fact& news) {
  const node& rules = plan_->nodes[news.node];
  node_try& current = tries_[news.node];
  current.codes[static_cast<std::size_t>(news.number)] = news.code;
  if (news.code != 0 && current.failures++ == 0) current.job_return = news.code;
  const auto tolerance = static_cast<std::size_t>(rules.tolerance);
  current.has_failed =
      current.failures > (rules.tolerates_percent ? current.codes.size() * tolerance / 100 : tolerance);
  if (!rules.has(script_kind::post)) aborts(news.node, news.code);
  if (++current.ended < current.codes.size()) return;
  // Jobs that the workflow's own end has cut short are not among those that a node tolerates.
  if (!current.has_failed && !is_stopped(news.node)) current.job_return = 0;
  after_jobs(news.node);
}

void progress::after_jobs(node_index node) {
  const int code = try_of(node).job_return;
  if (plan_->nodes[node].has(script_kind::post) && !(is_stopped(node) && code != 0))
    return enter(node, phase::post);
  conclude(node, code, fmt::format("its job in cluster {}", nodes_[node].cluster));
}

void progress::conclude(node_index node, int code, std::string_view subject) {
  const dag::node& rules = plan_->nodes[node];
  const auto ended = tries_.extract(node);
  if (code == 0) return enter(node, phase::done);
  // As in DAGMan, a node whose jobs could not be submitted is not tried again.
  const bool was_submitted = !ended || ended.mapped().job_return != return_not_submitted;
  if (was_submitted && nodes_[node].retries < rules.retries && code != rules.unless_exit &&
      !is_stopped(node)) {
    ++nodes_[node].retries;
    return begin(node);
  }
  failures_[node] =
      ended && !ended.mapped().cause.empty() ? ended.mapped().cause : ending_text(subject, code);
  enter(node, phase::failed);
}

bool progress::aborts(node_index node, int code) {
  const dag::node& rules = plan_->nodes[node];
  if (code != rules.abort_on || is_stopping()) return false;
  stop_ = workflow_status::aborted;
  abort_code_ = rules.abort_return.value_or(code >= 0 && code <= 255 ? code : 1);
  return true;
}

void progress::tell_children() {
  while (!ended_.empty()) {
    const node_index parent = ended_.back();
    ended_.pop_back();
    const phase end = phase_of(parent);
    for (const std::uint32_t edge : as_parent_[parent]) {
      const dependency& link = plan_->dependencies[edge];
      const bool is_met = end == phase::done || (end == phase::failed && link.weak);
      if (unmet_[edge] == 0) continue;
      unmet_[edge] = is_met ? unmet_[edge] - 1 : 0;
      if (unmet_[edge] > 0) continue;
      for (const node_index child : link.children) {
        if (phase_of(child) != phase::waiting) continue;
        if (!is_met) {
          enter(child, phase::futile);
        } else if (--nodes_[child].blockers == 0 && !is_stopping()) {
          begin(child);
        }
      }
    }
  }
}

const node_try& progress::try_of(node_index node) const {
  static const node_try fresh;
  const auto found = tries_.find(node);
  return found == tries_.end() ? fresh : found->second;
}

std::string progress::failure_of(node_index node) const {
  const auto found = failures_.find(node);
  return found == failures_.end() ? "" : found->second;
}

std::vector<node_index> progress::parents_of(node_index node, std::size_t most) const {
  std::vector<node_index> parents;
  for (const std::uint32_t edge : as_child_[node]) {
    const std::vector<node_index>& more = plan_->dependencies[edge].parents;
    if (parents.size() + more.size() > most) return {};
    parents.insert(parents.end(), more.begin(), more.end());
  }
  std::ranges::sort(parents);
  parents.erase(std::unique(parents.begin(), parents.end()), parents.end());
  return parents;
}

bool progress::has_only_weak_children(node_index node) const {
  const auto is_weak = [this](std::uint32_t edge) { return plan_->dependencies[edge].weak; };
  return !as_parent_[node].empty() && std::ranges::all_of(as_parent_[node], is_weak);
}

bool progress::is_stopped(node_index node) const {
  return node == plan_->final_node ? stops_final_ : is_stopping();
}

bool progress::must_remove_jobs(node_index node) const {
  return phase_of(node) == phase::queued &&
         (is_stopped(node) || (try_of(node).has_failed && plan_->nodes[node].fails_fast));
}

workflow_status progress::status() const {
  if (is_stopping()) return stop_;
  return count(phase::failed) > 0 ? workflow_status::node_failed : workflow_status::ok;
}

int progress::exit_code() const {
  if (plan_->final_node) return phase_of(*plan_->final_node) == phase::done ? 0 : 1;
  if (stop_ == workflow_status::aborted) return abort_code_;
  return count(phase::done) == nodes_.size() ? 0 : 1;
}

}  // namespace troupe::dag
