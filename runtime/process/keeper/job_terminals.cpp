#include "runtime/process/keeper/job_terminals.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "runtime/process/failures.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {

void job_terminals::prepare(run_job& job) {
  while (!open_.empty()) close(open_.begin());
  job_input_.reset();
  job_hold_.reset();
  if (job.awaits_terminal_ms > 0) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe for the job");
    job_input_ = descriptor(ends[0]);
    job_hold_ = descriptor(ends[1]);
    job.input = fmt::format("/proc/self/fd/{}", job_input_.get());
    awaited_until_ = clock::now() + std::chrono::milliseconds(job.awaits_terminal_ms);
  }
  // Job after job, this reuses the same memory.
  order_ = job;
}

void job_terminals::take(terminal_call call, const std::string& sandbox_path, int job_pid,
                         const confinement& confined) {
  auto place = open_.find(call.terminal);
  try {
    if (place == open_.end()) place = open(call, {order_, sandbox_path, job_pid, confined});
  } catch (const std::exception& error) {
    answers_.push_back({.number = call.number, .failed = to_failure(error)});
    return;
  }
  const bool closes = call.what == terminal_call::kind::close;
  place->second.take(std::move(call), answers_);
  if (closes) close(place);
}

job_terminals::terminal_map::iterator job_terminals::open(const terminal_call& call, const job_setting& job) {
  constexpr std::size_t most_terminals = 16;
  if (job.pid == 0) throw std::runtime_error("the job has ended");
  if (call.what != terminal_call::kind::open) throw std::runtime_error("the machine has closed the terminal");
  if (open_.size() >= most_terminals)
    throw std::runtime_error(fmt::format("the job has {} terminals, which is the limit", most_terminals));
  if (!watcher_) watcher_ = descriptor(::epoll_create1(EPOLL_CLOEXEC));
  if (!watcher_) throw_errno("cannot watch the terminal");
  return open_.try_emplace(call.terminal, job, call, watcher_.get()).first;
}

void job_terminals::close(terminal_map::iterator place) {
  place->second.answer_waiting_calls(answers_);
  if (place->second.ends_job()) job_hold_.reset();
  open_.erase(place);
}

std::vector<terminal_answer> job_terminals::advance() {
  if (watcher_) {
    // Which descriptor is ready does not matter: each waiting call tries its own.
    std::array<epoll_event, 64> events;
    ::epoll_wait(watcher_.get(), events.data(), events.size(), 0);
  }
  for (auto next = open_.begin(); next != open_.end();) {
    const auto place = next++;
    place->second.advance(answers_);
    if (place->second.is_abandoned()) close(place);
  }
  if (job_hold_ && open_.empty() && clock::now() >= awaited_until_) job_hold_.reset();
  return std::exchange(answers_, {});
}

job_terminals::clock::time_point job_terminals::wake_time() const {
  auto time = job_hold_ && open_.empty() ? awaited_until_ : clock::time_point::max();
  for (const auto& [number, each] : open_) time = std::min(time, each.wake_time());
  return time;
}

}  // namespace troupe::process
