#include "actors/simulation/timer_host.hpp"

#include <csignal>
#include <optional>

#include "runtime/process/keeper/report_interval.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::simulation {

class timer_host::timer_keeper : public process::keeper {
public:
  timer_keeper(timer_host& host, std::function<void(process::keeper_event)> tell)
      : host_(host), tell_(std::move(tell)) {}

  ~timer_keeper() override {
    const std::scoped_lock lock(host_.mutex_);
    leave_agenda();
  }

  /// The slot watches the lease as well, and there is no process here that could outlive it.
  void send(process::keeper_request request) override {
    const std::scoped_lock lock(host_.mutex_);
    if (const auto* job = std::get_if<process::run_job>(&request)) start(*job);
    if (std::holds_alternative<process::stop_job>(request) && leave_agenda())
      tell_(process::job_ended{attempt_, SIGTERM, /*by_signal=*/true, /*stopped=*/true});
  }

  void on_due(clock::time_point now) {
    const std::int64_t age_us = (now - started_at_) / std::chrono::microseconds(1);
    const process::usage used{.user_cpu_us = age_us, .peak_memory_kib = 50'000, .disk_kib = 100};
    if (now < ends_at_) {
      tell_(process::usage_report{attempt_, used});
      host_.agenda_.erase(*due_);
      return plan(now);
    }
    leave_agenda();
    ++host_.counts_.finished;
    tell_(process::job_ended{.attempt = attempt_, .used = used});
  }

private:
  void start(const process::run_job& job) {
    const auto seconds = job.arguments.size() == 2 ? to_integer(job.arguments[1]) : std::nullopt;
    if (!seconds || job.working_folder.empty()) {
      return tell_(
          process::start_failed{job.attempt,
                                process::start_stage::execute,
                                {0, "a simulated job takes its seconds as its argument, and no files"}});
    }
    attempt_ = job.attempt;
    started_at_ = clock::now();
    ends_at_ = started_at_ + std::chrono::seconds(*seconds);
    ++host_.counts_.started;
    host_.count_running(1);
    tell_(process::job_started{attempt_, 0, job.working_folder});
    plan(started_at_);
    if (*due_ == host_.agenda_.begin()) host_.agenda_changed_.notify_one();
  }

  void plan(clock::time_point now) {
    due_ = host_.agenda_.emplace(std::min(ends_at_, now + process::report_interval(now - started_at_)), this);
  }

  /// Returns whether a job was running.
  bool leave_agenda() {
    if (!due_) return false;
    host_.agenda_.erase(*due_);
    due_.reset();
    host_.count_running(-1);
    return true;
  }

  timer_host& host_;
  std::function<void(process::keeper_event)> tell_;
  std::uint64_t attempt_ = 0;
  clock::time_point started_at_;
  clock::time_point ends_at_;
  std::optional<agenda::iterator> due_;
};

std::unique_ptr<process::keeper> timer_host::open_keeper(
    const std::string& /*account*/, const std::string& /*execute_folder*/,
    std::function<void(process::keeper_event)> on_event) {
  return std::make_unique<timer_keeper>(*this, std::move(on_event));
}

std::unique_ptr<process::file_lane> timer_host::open_lane(
    const std::string& /*account*/, std::function<void(process::file_reply)> /*on_reply*/) {
  throw std::logic_error("a simulated node has no users' files");
}

void timer_host::keep_time(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds tally_interval{20};
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    const clock::time_point now = clock::now();
    const clock::time_point next = agenda_.empty() ? clock::time_point::max() : agenda_.begin()->first;
    if (next <= now) {
      agenda_.begin()->second->on_due(now);
    } else {
      count_running(0);
      agenda_changed_.wait_until(lock, std::min(next, now + tally_interval));
    }
  }
}

void timer_host::count_running(std::int64_t change) {
  const auto passed = std::chrono::floor<std::chrono::microseconds>(clock::now() - counted_until_);
  counted_until_ += passed;
  counts_.busy_microseconds += counts_.running.fetch_add(change) * passed.count();
}

}  // namespace troupe::actors::simulation
