#include "cli/progress/tally.hpp"

namespace troupe::cli::progress {

namespace {

bool has_ended(job_state state) {
  return state >= job_state::succeeded;
}

std::int64_t success_code_of(const classad::ad& job) {
  return job.integer(attr::success_exit_code).value_or(0);
}

}  // namespace

job_id id_of(const classad::ad& job) {
  return {static_cast<int>(job.integer(attr::cluster_id).value_or(0)),
          static_cast<int>(job.integer(attr::proc_id).value_or(0))};
}

job_state state_of(const classad::ad& job) {
  constexpr std::int64_t idle = 1, removed = 3, completed = 4, held = 5;
  const std::int64_t status = job.integer(attr::job_status).value_or(idle);
  // Removing a finished job that `leave_in_queue` kept does not undo its work.
  if (status == completed || (status == removed && job.integer(attr::completion_date) > 0)) {
    const bool exited = !job.boolean(attr::exit_by_signal).value_or(false);
    return exited && job.integer(attr::exit_code) == success_code_of(job) ? job_state::succeeded
                                                                          : job_state::failed;
  }
  if (status == removed) return job_state::removed;
  if (status == held) return job_state::held;
  return status == idle ? job_state::idle : job_state::running;
}

std::vector<std::string> state_attributes(const std::vector<classad::name>& more) {
  std::vector<std::string> names;
  for (const classad::name& each : {attr::cluster_id, attr::proc_id, attr::job_status, attr::completion_date,
                                    attr::exit_by_signal, attr::exit_code, attr::success_exit_code}) {
    names.push_back(each.text());
  }
  for (const classad::name& each : more) names.push_back(each.text());
  return names;
}

std::int64_t& counts::operator[](job_state state) {
  const std::array in_order{&idle, &running, &held, &succeeded, &failed, &removed};
  return *in_order[static_cast<std::size_t>(state)];
}

void tally::record(job_id id, const classad::ad& job) {
  const auto [place, is_new] = jobs_.try_emplace(id);
  if (is_new) ++totals_.idle;
  place->second.success_code = success_code_of(job);
  move(place->second, state_of(job));
}

bool tally::apply(const feed_event& event) {
  const auto found = jobs_.find({static_cast<int>(event.cluster), static_cast<int>(event.proc)});
  if (found == jobs_.end()) return false;
  entry& job = found->second;
  if (has_ended(job.state)) return true;
  if (event.kind == "started") {
    move(job, job_state::running);
  } else if (event.kind == "terminated") {
    move(job, event.exit_code == job.success_code ? job_state::succeeded : job_state::failed);
  } else if (event.kind == "evicted" || event.kind == "requeued" || event.kind == "released") {
    move(job, job_state::idle);
  } else if (event.kind == "held") {
    move(job, job_state::held);
  } else if (event.kind == "removed") {
    move(job, job_state::removed);
  }
  return true;
}

void tally::write_off_active() {
  for (auto& [id, job] : jobs_) {
    if (!has_ended(job.state)) move(job, job_state::removed);
  }
}

void tally::move(entry& job, job_state to) {
  --totals_[job.state];
  ++totals_[to];
  job.state = to;
}

}  // namespace troupe::cli::progress
