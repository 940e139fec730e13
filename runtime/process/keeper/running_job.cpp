#include "runtime/process/keeper/running_job.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <tuple>

#include "runtime/process/failures.hpp"
#include "runtime/process/keeper/report_interval.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/process_tree.hpp"

namespace troupe::process {
namespace {

using namespace std::chrono_literals;
using duration = running_job::clock::duration;

/// A job that ends within this time costs the node one wake-up for both of its events.
constexpr duration announce_delay = 5ms;
constexpr duration stream_interval = 200ms;

/// Each interval is as long as the job's age, within these bounds.
constexpr duration shortest_sample_interval = 100ms;
constexpr duration longest_sample_interval = 5s;
/// While nothing else enforces a limit.
constexpr duration longest_guarding_interval = 1s;

/// A shorter job is not worth the move into a cgroup.
constexpr duration weighed_from_age = 1s;
/// Apptainer's exit code for a failure of its own.
constexpr int runtime_failure_code = 255;

constexpr std::int64_t longest_grace_ms = std::int64_t{365} * 24 * 3600 * 1000;

auto figures(const usage& used) {
  return std::tie(used.user_cpu_us, used.system_cpu_us, used.peak_memory_kib, used.disk_kib);
}

}  // namespace

running_job::running_job(std::uint64_t attempt, spawned_job spawned, output_streamer streamer,
                         const sandbox& place)
    : spawned_(std::move(spawned)),
      streamer_(std::move(streamer)),
      sandbox_(place),
      outcome_{.attempt = attempt, .in_sandbox = spawned_.in_sandbox},
      announce_at_(started_at_ + announce_delay),
      sample_at_(started_at_ + shortest_sample_interval),
      report_at_(started_at_ + report_interval({})) {}

void running_job::reap() {
  // The bound keeps a job that forks without pause from holding the keeper here.
  for (int reaped = 0; has_processes_ && reaped < 1000; ++reaped) {
    int status = 0;
    rusage used{};
    const pid_t pid = ::wait4(-1, &status, WNOHANG | __WALL, &used);
    if (pid == 0) return;
    has_processes_ = pid > 0;
    if (pid > 0) meter_.add_reaped(used);
    if (pid != spawned_.pid || std::exchange(first_process_ended_, true)) continue;
    outcome_.by_signal = WIFSIGNALED(status);
    outcome_.code = outcome_.by_signal ? WTERMSIG(status) : WEXITSTATUS(status);
    kill_at_ = clock::now();
  }
  if (has_processes_) std::ignore = std::raise(SIGCHLD);
}

void running_job::stop(const stop_job& request) {
  reap();
  if (first_process_ended_) return;
  outcome_.stopped = true;
  if (request.grace_ms > 0 && spawned_.pid > 1) ::kill(spawned_.pid, request.signal);
  const std::chrono::milliseconds grace(std::clamp<std::int64_t>(request.grace_ms, 0, longest_grace_ms));
  kill_at_ = std::min(kill_at_, clock::now() + grace);
}

void running_job::lose_lease() {
  outcome_.lease_expired = true;
  kill_at_ = clock::now();
}

file_peeked running_job::peek(const peek_file& request) const {
  const standard_file& written = request.is_error ? spawned_.error : spawned_.output;
  struct stat facts {};
  if (::fstat(written.file.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) return {request.number};
  const auto size = static_cast<std::uint64_t>(facts.st_size);
  file_peeked seen{request.number, std::min(request.offset, size), size};
  seen.bytes.resize(std::min<std::uint64_t>({request.most, size - seen.offset, chunk_bytes}));
  // By its descriptor, since the job may have put a link to anything under the file's name.
  const std::string same_file = "/proc/self/fd/" + std::to_string(written.file.get());
  const descriptor file(::open(same_file.c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t count =
      file ? ::pread(file.get(), seen.bytes.data(), seen.bytes.size(), static_cast<off_t>(seen.offset)) : -1;
  if (const int number = errno; count < 0)
    seen.failed = {number, "cannot read " + written.path + ": " + std::strerror(number)};
  seen.bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return seen;
}

// Only children can be killed without a race for their ids. Their children then become ours, and SIGCHLD
// brings the next round.
void running_job::kill_tree(clock::time_point now) {
  if (!killing_since_) killing_since_ = now;
  const auto children = own_children();
  std::for_each(children.rbegin(), children.rend(), kill_child);
  // A process stuck in the kernel may take long, and is not worth a busy loop.
  kill_at_ = now + std::clamp<duration>(now - *killing_since_, 1ms, 1s);
}

void running_job::measure(clock::time_point now, std::vector<keeper_event>& events) {
  confinement& confined = *spawned_.confined;
  check_memory(meter_.sample());
  const duration age = now - started_at_;
  sample_at_ =
      now + std::clamp(age, shortest_sample_interval,
                       confined.relies_on_samples() ? longest_guarding_interval : longest_sample_interval);
  if (!announced_) return;
  if (age >= weighed_from_age && !std::exchange(shares_processors_, true)) confined.share_processors();
  if (const container* box = confined.box();
      box != nullptr && spawned_.error.path == box->spare_error_file()) {
    if (age >= weighed_from_age) std::ignore = ::ftruncate(spawned_.error.file.get(), 0);
  }
  if (now >= report_at_) {
    report_at_ = now + report_interval(age);
    const usage current = used();
    if (figures(current) != figures(reported_)) events.emplace_back(usage_report{outcome_.attempt, current});
    reported_ = current;
  }
  // The job is a long one, and the buffers of its transfer should not stay for its life.
  ::malloc_trim(0);
}

void running_job::check_memory(std::int64_t resident_kib) {
  const std::int64_t limit_kib = 1024 * spawned_.confined->memory_limit_mib();
  if (limit_kib == 0) return;
  // The sum of resident memory is cheap, but counts a page once for each process that shares it.
  const bool passed =
      spawned_.confined->ran_out_of_memory() ||
      (resident_kib > limit_kib && !first_process_ended_ && unreclaimable_memory_kib() > limit_kib);
  if (!passed) return;
  outcome_.passed_memory_mib = limit_kib / 1024;
  meter_.raise_peak(limit_kib);
  kill_at_ = clock::now();
}

bool running_job::has_begun() const {
  const container* box = spawned_.confined->box();
  return box == nullptr || box->was_entered() || outcome_.passed_memory_mib > 0;
}

std::optional<start_failed> running_job::container_failure() const {
  const container* box = spawned_.confined->box();
  if (box == nullptr || outcome_.lease_expired) return std::nullopt;
  if (!announced_ && outcome_.stopped)
    return start_failed{outcome_.attempt, start_stage::stopped, {0, "the job was stopped before it started"}};
  const std::string said = peek({.is_error = true, .most = 2000}).bytes;
  if (!announced_) {
    const std::string status =
        (outcome_.by_signal ? "signal " : "exit code ") + std::to_string(outcome_.code);
    return start_failed{outcome_.attempt,
                        start_stage::container,
                        {0, "the container did not start: " + (said.empty() ? status : runtime_words(said))}};
  }
  if (outcome_.code != runtime_failure_code || !box->refused_job(said)) return std::nullopt;
  return start_failed{outcome_.attempt,
                      start_stage::execute,
                      {0, "cannot run the job in its container: " + runtime_words(said)}};
}

keeper_event running_job::last_event() {
  if (auto failed = container_failure()) return std::move(*failed);
  // Also where the kernel picked a child, and the first process made light of that.
  if (outcome_.passed_memory_mib > 0) std::tie(outcome_.by_signal, outcome_.code) = std::pair(true, SIGKILL);
  outcome_.unsynced = sync_standard_files();
  outcome_.used = used();
  return outcome_;
}

usage running_job::used() const {
  usage current = meter_.total();
  current.disk_kib = std::max(reported_.disk_kib, sandbox_.disk_kib());
  return current;
}

failure running_job::sync_standard_files() const try {
  for (const standard_file* each : {&spawned_.output, &spawned_.error}) {
    if (!each->file || each->path.starts_with(sandbox_.path())) continue;
    if (each == &spawned_.error && each->path == spawned_.output.path) continue;
    sync_file(each->file.get(), each->path);
    // The job may have removed the file's folder, which is its own affair.
    if (::faccessat(AT_FDCWD, each->path.c_str(), F_OK, AT_EACCESS) == 0) sync_name(each->path);
  }
  return {};
} catch (const std::system_error& error) {
  return to_failure(error);
}

std::vector<keeper_event> running_job::advance() {
  const auto now = clock::now();
  std::vector<keeper_event> events;
  if (has_processes_ && (now >= kill_at_ || killing_since_)) kill_tree(now);
  if (!has_processes_) check_memory(0);
  if (!announced_ && (!has_processes_ || streamer_.active() || now >= announce_at_)) {
    announced_ = has_begun();
    announce_at_ = now + std::clamp<duration>((now - started_at_) / 4, announce_delay, 1s);
    if (announced_)
      events.emplace_back(job_started{outcome_.attempt, spawned_.pid, sandbox_.path(), /*answers_peeks=*/true,
                                      /*opens_terminals=*/true});
  }
  if (has_processes_ && now >= sample_at_) measure(now, events);
  if (auto piece = outcome_.lease_expired || !announced_ ? std::nullopt : streamer_.next()) {
    piece->attempt = outcome_.attempt;
    events.emplace_back(std::move(*piece));
  }
  if (!has_processes_ && (outcome_.lease_expired || !streamer_.in_flight())) events.push_back(last_event());
  return events;
}

running_job::clock::time_point running_job::wake_time() const {
  if (!has_processes_) return clock::time_point::max();
  auto time = std::min(sample_at_, kill_at_);
  if (!announced_) time = std::min(time, announce_at_);
  if (streamer_.active() && !streamer_.in_flight()) time = std::min(time, clock::now() + stream_interval);
  return time;
}

}  // namespace troupe::process
