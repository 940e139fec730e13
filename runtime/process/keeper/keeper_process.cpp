#include "runtime/process/keeper/keeper_process.hpp"

#include <poll.h>
#include <sys/timerfd.h>

#include <array>

#include "runtime/process/child_signals.hpp"
#include "runtime/process/failures.hpp"
#include "runtime/process/frames.hpp"
#include "runtime/process/keeper/arriving_inputs.hpp"
#include "runtime/process/keeper/job_terminals.hpp"
#include "runtime/process/keeper/leaving_outputs.hpp"
#include "runtime/process/keeper/run_series.hpp"
#include "runtime/process/keeper/running_job.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

class lease_timer {
public:
  void renew(const renew_lease& request) {
    expired_ = request.remaining_ms <= 0;
    if (expired_) return;
    timer_ = descriptor(::timerfd_create(request.counts_sleep ? CLOCK_BOOTTIME : CLOCK_MONOTONIC,
                                         TFD_NONBLOCK | TFD_CLOEXEC));
    if (!timer_) throw_errno("cannot create the lease's timer");
    const itimerspec when{{}, {request.remaining_ms / 1000, request.remaining_ms % 1000 * 1'000'000}};
    ::timerfd_settime(timer_.get(), 0, &when, nullptr);
  }

  void expire() { expired_ = true; }
  bool expired() const { return expired_; }
  /// Readable once the time is up. poll(2) passes over -1.
  int fd() const { return expired_ ? -1 : timer_.get(); }

private:
  descriptor timer_;
  bool expired_ = false;
};

class keeper_loop {
public:
  keeper_loop(int socket, sandbox& place) : socket_(socket), sandbox_(place), confinement_(place.path()) {}

  void run() {
    for (;;) {
      const short wanted = outgoing_.empty() ? POLLIN : POLLIN | POLLOUT;
      std::array<pollfd, 4> polled{{{socket_, wanted, 0},
                                    {children_.fd(), POLLIN, 0},
                                    {lease_.fd(), POLLIN, 0},
                                    {terminals_.fd(), POLLIN, 0}}};
      ::poll(polled.data(), polled.size(), poll_timeout(std::min(wake_time(), terminals_.wake_time())));
      const auto& [node, child, lease, shells] = polled;
      if ((node.revents & (POLLHUP | POLLERR)) != 0) return;
      if (child.revents != 0) reap();
      // Before the requests, since a renewal that waited out the lease in the socket is stale.
      if (lease.revents != 0) lose_lease();
      if ((node.revents & POLLIN) != 0 && !incoming_.receive(socket_)) return;
      while (const auto received = incoming_.next()) take(*received);
      advance_inputs();
      if (confinement_.preparing()) start();
      for (terminal_answer& answer : terminals_.advance()) send(std::move(answer));
      advance_job();
      advance_outputs();
      outgoing_.flush(socket_);
    }
  }

  /// Returns whether all of the job's processes are gone.
  bool kill_job() {
    if (!job_) return true;
    job_->lose_lease();
    const auto deadline = running_job::clock::now() + std::chrono::seconds(2);
    while (job_->has_processes() && running_job::clock::now() < deadline) {
      job_->advance();
      pollfd child{children_.fd(), POLLIN, 0};
      ::poll(&child, 1, poll_timeout(std::min(deadline, job_->wake_time())));
      reap();
    }
    return !job_->has_processes();
  }

private:
  void send(const keeper_event& event) { outgoing_.add(encode_alternative(event)); }

  void take(const frame& received) {
    if (received.kind == peek_kind) return handle(decode<peek_file>(received.body));
    if (received.kind == terminal_kind)
      return terminals_.take(decode<terminal_call>(received.body), sandbox_.path(), job_ ? job_->pid() : 0,
                             confinement_);
    auto request = decode_alternative<keeper_request>(received);
    std::visit([this](auto& held) { handle(held); }, request);
  }

  running_job::clock::time_point wake_time() const {
    if (job_) return job_->wake_time();
    return inputs_ ? inputs_->wake_time() : running_job::clock::time_point::max();
  }

  void advance_inputs() {
    if (!inputs_) return;
    try {
      if (auto wanted = inputs_->advance(); !wanted.empty()) send(want_inputs{attempt_, std::move(wanted)});
    } catch (const std::exception& error) {
      return fail_start(start_stage::input_files, to_failure(error));
    }
    if (inputs_->complete()) start();
  }

  void reap() {
    children_.acknowledge();
    if (job_) job_->reap();
  }

  void advance_job() {
    if (!job_) return;
    for (auto& event : job_->advance()) {
      if (!runs_.admit(event)) continue;
      // A node that has stopped reading needs no more figures.
      if (std::holds_alternative<usage_report>(event) && !outgoing_.empty()) continue;
      send(event);
      if (std::holds_alternative<job_ended>(event) || std::holds_alternative<start_failed>(event))
        job_.reset();
    }
  }

  void advance_outputs() {
    if (outputs_ && lease_.expired()) outputs_->stop_uploads({0, "the lease ran out during an upload"});
    while (auto part = outputs_ ? outputs_->next() : std::nullopt)
      send(packed_output{attempt_, std::move(*part)});
  }

  void lose_lease() {
    lease_.expire();
    if (job_) job_->lose_lease();
    if (waiting_) fail_start(start_stage::stopped, {0, "the lease ran out before the job started"});
  }

  void fail_start(start_stage stage, failure cause) {
    send(start_failed{attempt_, stage, std::move(cause)});
    waiting_.reset();
    inputs_.reset();
    confinement_.abandon();
  }

  void start() {
    inputs_.reset();
    try {
      if (!confinement_.ready_for(*waiting_)) return;
    } catch (const std::exception& error) {
      return fail_start(start_stage::image, to_failure(error));
    }
    terminals_.prepare(*waiting_);
    const bool stream_output = waiting_->stream_output;
    const bool stream_error = waiting_->stream_error;
    auto result = spawn_job(*std::exchange(waiting_, std::nullopt), sandbox_.path(), confinement_);
    if (const auto* failed = std::get_if<start_failed>(&result)) return send(*failed);
    auto& spawned = std::get<spawned_job>(result);
    output_streamer streamer;
    if (stream_output)
      streamer.follow(streamed_.emplace_back(spawned.output.path), false, runs_.streamed(false));
    if (stream_error) streamer.follow(streamed_.emplace_back(spawned.error.path), true, runs_.streamed(true));
    job_.emplace(attempt_, std::move(spawned), std::move(streamer), sandbox_);
  }

  void handle(run_job& request) {
    if (job_ || waiting_) throw std::logic_error("a job arrived before the last one had ended");
    attempt_ = request.attempt;
    outputs_.reset();
    streamed_.clear();
    runs_.begin(request);
    for_urls_ = request.terms.urls.value_or(url_options{request.inputs.url_patience_s});
    waiting_ = std::move(request);
    if (lease_.expired()) return lose_lease();
    if (has_slot_uid() && !waiting_->working_folder.empty()) {
      return fail_start(start_stage::account,
                        {0,
                         "the job's owner has no account on this machine, so the job can run only with "
                         "file transfer"});
    }
    try {
      sandbox_.prepare(waiting_->job_ad, waiting_->machine_ad);
    } catch (const std::exception& error) {
      return fail_start(start_stage::sandbox, to_failure(error));
    }
    if (!waiting_->has_inputs) return start();
    inputs_ = std::make_unique<arriving_inputs>(sandbox_, waiting_->inputs, for_urls_);
  }

  void handle(const run_again& request) {
    if (job_ || waiting_ || request.attempt != attempt_) return;
    outputs_.reset();
    streamed_.clear();
    waiting_ = runs_.next_order();
    if (!waiting_)
      return fail_start(start_stage::stopped, {0, "the job was not started as one that runs again"});
    if (lease_.expired()) return lose_lease();
    start();
  }

  void handle(const feed_input& request) {
    if (!inputs_) return;
    if (failure failed = inputs_->take(request.part))
      return fail_start(start_stage::input_files, std::move(failed));
    send(input_taken{attempt_});
    advance_inputs();
  }

  void handle(const stop_job& request) {
    if (job_) job_->stop(request);
    if (waiting_) fail_start(start_stage::stopped, {0, "the job was stopped before it started"});
  }

  void handle(const renew_lease& request) {
    lease_.renew(request);
    if (lease_.expired()) lose_lease();
  }

  void handle(const stream_taken& /*request*/) {
    if (job_) job_->stream_taken();
  }

  void handle(const pack_outputs& request) {
    // The slot counts on an answer to the pulls of the stream before.
    if (outputs_ && outputs_->owes_chunk()) send(packed_output{attempt_, {{}, true}});
    outputs_.reset();
    outputs_ = std::make_unique<leaving_outputs>(sandbox_.outputs(request.selection, streamed_),
                                                 request.selection, sandbox_.path(), for_urls_);
  }

  void handle(const pull_output& /*request*/) {
    if (!outputs_) return;
    outputs_->pull();
    advance_outputs();
  }

  void handle(const peek_file& request) {
    send(job_ ? job_->peek(request)
              : file_peeked{.number = request.number, .failed = {0, "the job has ended"}});
  }

  int socket_;
  sandbox& sandbox_;
  confinement confinement_;
  frame_reader incoming_;
  frame_writer outgoing_;
  child_signals children_;
  lease_timer lease_;
  job_terminals terminals_;

  std::uint64_t attempt_ = 0;
  /// The job, until its inputs are there.
  std::optional<run_job> waiting_;
  std::unique_ptr<arriving_inputs> inputs_;
  std::optional<running_job> job_;
  std::vector<std::string> streamed_;
  std::unique_ptr<leaving_outputs> outputs_;
  run_series runs_;
  url_options for_urls_;
};

}  // namespace

bool keep_jobs(int socket, sandbox& place) {
  if (has_slot_uid()) place.seize_earlier_homes();
  keeper_loop loop(socket, place);
  loop.run();
  return loop.kill_job();
}

}  // namespace troupe::process
