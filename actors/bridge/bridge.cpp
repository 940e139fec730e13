#include "actors/bridge/bridge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/bridge/errands.hpp"

namespace troupe::actors::bridge {

bool bridge::receive(const message& content) {
  return dispatch(content, this, &bridge::on_order, &bridge::on_answer, &bridge::on_nudge);
}

void bridge::on_order(const bridge_order& order) {
  using kind = bridge_order::kind;
  auto [found, is_new] = jobs_.try_emplace(order.ticket);
  entry& job = found->second;
  if (is_new) job = {.order = order, .number = ++last_number_, .last = {.id = order.remote_id}};
  job.ever_sent = job.ever_sent || (is_new && order.what != kind::start);
  if (order.what == kind::start) move(job, stage::to_start);
  if (order.what == kind::resume) move(job, order.remote_id.empty() ? stage::in_doubt : stage::remote);
  if (order.what == kind::forget) move(job, stage::to_forget);
  if (order.what == kind::withdraw) withdraw(job);
  if (!std::exchange(nudged_, true)) send(world().self(), nudge{});
}

void bridge::withdraw(entry& job) {
  if (!job.ever_sent) return drop(job);
  job.withdrawn = true;
  if (!job.in_call) move(job, stage::to_cancel);
}

void bridge::on_nudge(const nudge&) {
  nudged_ = false;
  wake();
}

void bridge::wake() {
  const auto is_free = [this](const lane& one, time_point due = {}) {
    if (one.call != 0) return false;
    due = std::max(due, one.not_before);
    if (now() < due) world().wake_at(due);
    return now() >= due;
  };
  const auto has = [this](stage at) { return !queue(at).empty(); };
  if (has(stage::to_start) && is_free(starts_)) call(starts_, step::start, {stage::to_start});
  if ((has(stage::remote) || has(stage::in_doubt)) && is_free(surveys_, next_probe_))
    call(surveys_, step::survey, {stage::in_doubt, stage::remote});
  for (const auto& [at, what] : {std::pair{stage::to_cancel, step::cancel},
                                 {stage::to_forget, step::forget},
                                 {stage::to_collect, step::collect}}) {
    if (has(at) && is_free(endings_)) call(endings_, what, {at});
  }
}

void bridge::call(lane& free, step what, std::initializer_list<stage> from) {
  const bool whole_ads = what == step::start || what == step::collect;
  remote_call request{key_, what, {}};
  for (const stage at : from) {
    for (const auto& [number, job] : queue(at)) {
      if (what != step::survey && request.jobs.size() == jobs_per_call) break;
      const bridge_order& order = job->order;
      request.jobs.push_back({order.ticket, order.folder, job->last.id, job->last.status,
                              whole_ads ? order.ad->flattened() : classad::ad()});
      free.tickets.push_back(order.ticket);
    }
  }
  if (what != step::survey) {
    for (const std::string& ticket : free.tickets) {
      entry& job = jobs_.at(ticket);
      job.ever_sent = job.in_call = true;
      move(job, stage::aside);
    }
  }
  free.what = what;
  request.number = free.call = world().random() | 1;
  send(local(errands::name), std::move(request));
}

void bridge::on_answer(const remote_answer& result) {
  const std::array lanes{&starts_, &endings_, &surveys_};
  const auto* found = std::ranges::find(lanes, result.number, [](const lane* one) { return one->call; });
  if (found == lanes.end()) return;
  lane& used = **found;
  used.call = 0;
  if (used.what == step::survey) {
    probe_interval_ = std::min(probe_interval_ * 5 / 4, settings_->longest_probe);
    next_probe_ = now() + probe_interval_;
  }
  std::map<std::string_view, const remote_result*> by_ticket;
  for (const remote_result& each : result.results) by_ticket[each.state.ticket] = &each;
  for (const std::string& ticket : std::exchange(used.tickets, {})) {
    const auto known = jobs_.find(ticket);
    if (known == jobs_.end()) continue;
    entry& job = known->second;
    if (used.what == step::survey) {
      if (result.trouble.empty()) after_survey(job, by_ticket[ticket]);
      continue;
    }
    job.in_call = false;
    if (job.withdrawn && (used.what == step::start || used.what == step::collect)) {
      move(job, stage::to_cancel);
    } else if (used.what == step::start) {
      after_start(job, by_ticket[ticket]);
    } else {
      after_ending_step(used.what, job, by_ticket[ticket]);
    }
  }
  pace(used, result.trouble);
  wake();
}

void bridge::after_start(entry& job, const remote_result* result) {
  if (!result) {
    probe_soon();
    return move(job, stage::in_doubt);
  }
  if (result->ending) return end(job, *result->ending);
  observe(job, result->state);
}

void bridge::after_survey(entry& job, const remote_result* result) {
  if (job.at != stage::remote && job.at != stage::in_doubt) return;
  if (job.withdrawn) {
    const bool is_over = !result || result->state.stage == remote_state::phase::over;
    return move(job, is_over ? stage::to_forget : stage::to_cancel);
  }
  if (result) return observe(job, result->state);
  if (job.at == stage::in_doubt) return move(job, stage::to_start);
  // The remote system may have forgotten a job that ended long ago. Its result tells.
  observe(job, {job.order.ticket, remote_state::phase::over, job.last.id, job.last.status, job.last.host});
}

void bridge::observe(entry& job, const remote_state& state) {
  using enum remote_state::phase;
  const bool is_news = job.last.ticket.empty() || state.stage != job.last.stage || state.id != job.last.id ||
                       state.status != job.last.status;
  job.last = state;
  if (state.stage != over) job.missing_since.reset();
  if (is_news) {
    probe_soon();
    report(job, state.stage == waiting   ? bridge_report::kind::waiting
                : state.stage == running ? bridge_report::kind::running
                                         : bridge_report::kind::over);
  }
  move(job, state.stage == over ? stage::to_collect : stage::remote);
}

void bridge::after_ending_step(step what, entry& job, const remote_result* result) {
  if (what == step::forget) return result ? drop(job) : move(job, stage::to_forget);
  if (what == step::cancel) {
    if (result && !std::exchange(job.cancelled, true)) probe_soon();
    return move(job, result ? stage::remote : stage::to_cancel);
  }
  if (!result || !result->ending) return move(job, stage::to_collect);
  if (result->doubtful) {
    if (!job.missing_since) job.missing_since = now();
    if (now() - *job.missing_since < settings_->vanish_timeout) return move(job, stage::remote);
  }
  end(job, *result->ending);
}

void bridge::end(entry& job, const grid_ending& ending) {
  move(job, stage::aside);
  report(job, bridge_report::kind::ended, ending);
}

void bridge::drop(entry& job) {
  report(job, bridge_report::kind::forgotten);
  queue(job.at).erase(job.number);
  jobs_.erase(jobs_.find(job.order.ticket));
}

void bridge::pace(lane& used, const std::string& trouble) {
  const bool is_back = &used == &surveys_ && trouble.empty() && !used.trouble.empty();
  used.trouble = trouble;
  used.back_off = trouble.empty() ? duration{}
                                  : std::min(std::max(2 * used.back_off, settings_->shortest_probe),
                                             settings_->longest_back_off);
  used.not_before = now() + used.back_off;
  if (is_back) starts_.not_before = endings_.not_before = now();
  // The jobs that a lane failed on may have been withdrawn since, so that no call would clear its trouble.
  if (starts_.call == 0 && queue(stage::to_start).empty() && queue(stage::in_doubt).empty())
    starts_.trouble.clear();

  std::string cause;
  for (const lane* one : {&endings_, &starts_, &surveys_}) {
    if (!one->trouble.empty()) cause = one->trouble;
  }
  if (cause == told_trouble_) return;
  if (!cause.empty()) {
    world().log(fmt::format("Backing off from {} for {}: {}", key_.resource, key_.owner, cause));
  } else if (told_trouble_) {
    world().log(fmt::format("{} answers again for {}", key_.resource, key_.owner));
  }
  told_trouble_ = cause;
  send(local(names::server), bridge_trouble{key_, std::move(cause)});
}

void bridge::move(entry& job, stage to) {
  queue(job.at).erase(job.number);
  job.at = to;
  queue(to)[job.number] = &job;
}

void bridge::probe_soon() {
  probe_interval_ = settings_->shortest_probe;
  const time_point soon = now() + probe_interval_;
  next_probe_ = next_probe_ <= now() && queue(stage::remote).empty() ? soon : std::min(next_probe_, soon);
}

void bridge::report(const entry& job, bridge_report::kind what, grid_ending ending) const {
  send(local(names::server), bridge_report{what, job.order.job, job.order.ticket, job.last.id,
                                           job.last.status, job.last.host, std::move(ending)});
}

}  // namespace troupe::actors::bridge
