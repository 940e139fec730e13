#include "tests/kit/scripted_host.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>

#include "runtime/dag/clerk.hpp"
#include "runtime/dag/errands.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::testing {

using namespace process;
using actors::time_point;

namespace {

constexpr std::string_view missing_output_mark = "missing";

/// Parsing the whole ad would take longer than the rest of a job's life.
int number_in(std::string_view ad_text, std::string_view attribute) {
  const std::string start = fmt::format("{} = ", attribute);
  std::size_t at = ad_text.rfind('\n' + start) + 1;
  if (at == 0 && !ad_text.starts_with(start)) return 0;
  at += start.size();
  int number = 0;
  std::from_chars(ad_text.data() + at, ad_text.data() + ad_text.size(), number);
  return number;
}

run_news run_in(std::string_view ad_text, run_news::kind what) {
  return {what,
          {number_in(ad_text, "ClusterId"), number_in(ad_text, "ProcId")},
          static_cast<std::uint32_t>(number_in(ad_text, "NumShadowStarts"))};
}

/// An output's chunk is its number and then the job's ad.
std::string chunk_heading(int number) {
  return fmt::format("Chunk = {}\n", number);
}

}  // namespace

class scripted_host::keeper {
public:
  keeper(scripted_host& host, std::function<void(keeper_event)> tell) : host_(host), tell_(std::move(tell)) {
    host_.keepers_.push_back(this);
  }
  keeper(const keeper&) = delete;
  ~keeper() {
    stop_running(run_news::kind::killed);
    std::erase(host_.keepers_, this);
  }

  /// Events wait from `detach` until `attach`.
  void detach() {
    tell_ = [this](keeper_event event) { unheard_.push_back(std::move(event)); };
  }

  void attach(std::function<void(keeper_event)> tell) {
    tell_ = std::move(tell);
    for (keeper_event& event : std::exchange(unheard_, {})) tell_(std::move(event));
  }

  void send(const keeper_request& request) {
    if (!dead_) std::visit([this](const auto& order) { obey(order); }, request);
  }

  bool running() const { return ends_at_.has_value(); }

  std::optional<time_point> next_due() const {
    if (!ends_at_) return std::nullopt;
    return std::min(*ends_at_, lease_ends_);
  }

  void end_job() {
    if (lease_ends_ < *ends_at_) ending_ = {.code = SIGKILL, .by_signal = true, .lease_expired = true};
    stop_running(ending_.lease_expired || ending_.stopped ? run_news::kind::killed : run_news::kind::exited);
    ending_.attempt = order_.attempt;
    ending_.used = script_.uses;
    end_unreported_ = true;
    report_end();
  }

  void die() {
    if (std::exchange(dead_, true)) return;
    stop_running(run_news::kind::killed);
    tell_(keeper_lost{"the keeper was killed"});
  }

private:
  void stop_running(run_news::kind how) {
    if (std::exchange(ends_at_, std::nullopt) && host_.on_run)
      host_.on_run({how, job_, epoch_, ending_.code});
  }

  void obey(const run_job& order) {
    if (running() || awaiting_inputs_) throw std::logic_error("a job arrived before the last one had ended");
    order_ = order;
    const run_news named = run_in(order_.job_ad, run_news::kind::started);
    job_ = named.job;
    epoch_ = named.epoch;
    chunks_left_ = 0;
    awaiting_inputs_ = order_.has_inputs;
    if (!awaiting_inputs_) start();
  }

  void obey(const run_again&) {
    if (!running()) start();
  }

  void obey(const feed_input& input) {
    if (!awaiting_inputs_) return;
    tell_(input_taken{order_.attempt});
    if (input.part.last) start();
  }

  void start() {
    awaiting_inputs_ = false;
    if (lease_ends_ <= host_.clock_())
      return tell_(start_failed{order_.attempt, start_stage::stopped, {0, "the lease ran out"}});
    auto& queued = host_.scripts[job_];
    script_ = !queued.empty()       ? queued.front()
              : host_.choose_script ? host_.choose_script(job_)
                                    : host_.usual;
    if (!queued.empty()) queued.pop_front();
    if (script_.fails_at)
      return tell_(start_failed{order_.attempt, *script_.fails_at, {ENOENT, "as scripted"}});

    host_.ran_twice_at_once |= std::ranges::any_of(
        host_.keepers_, [&](const keeper* other) { return other->running() && other->job_ == job_; });
    host_.launches.push_back({job_, order_});
    ends_at_ = host_.clock_() + script_.runs_for;
    ending_ = {.code = script_.signal != 0 ? script_.signal : script_.exit_code,
               .by_signal = script_.signal != 0};
    if (host_.on_run) host_.on_run({run_news::kind::started, job_, epoch_});
    tell_(job_started{order_.attempt, 1000, "/sandbox"});
    streaming_ = order_.stream_output && !script_.prints.empty();
    if (streaming_) tell_(streamed_output{order_.attempt, false, 0, script_.prints});
  }

  void obey(const stop_job& order) {
    if (std::exchange(awaiting_inputs_, false))
      return tell_(start_failed{order_.attempt, start_stage::stopped, {0, "stopped"}});
    if (!running()) return;
    host_.signals.push_back(order.signal);
    const bool resists = script_.ignores_soft_kill;
    ends_at_ = std::min(*ends_at_, host_.clock_() + std::chrono::milliseconds(resists ? order.grace_ms : 0));
    ending_ = {.code = resists ? SIGKILL : order.signal, .by_signal = true, .stopped = true};
  }

  void obey(const renew_lease& order) {
    if (running() && *next_due() <= host_.clock_() && lease_ends_ < *ends_at_) end_job();
    lease_ends_ = host_.clock_() + std::chrono::milliseconds(order.remaining_ms);
  }

  void obey(const stream_taken&) {
    streaming_ = false;
    report_end();
  }

  void obey(const pack_outputs&) { chunks_left_ = script_.output_chunks; }

  void obey(const pull_output&) {
    if (chunks_left_ == 0) return;
    const std::string bytes = script_.output_missing
                                  ? std::string(missing_output_mark)
                                  : chunk_heading(script_.output_chunks - chunks_left_) + order_.job_ad;
    tell_(packed_output{order_.attempt, {bytes, --chunks_left_ == 0}});
  }

  /// The rest belong to steps that a keeper may leave out.
  template <class Request>
  void obey(const Request&) {}

  void report_end() {
    if ((!streaming_ || ending_.lease_expired) && std::exchange(end_unreported_, false)) tell_(ending_);
  }

  scripted_host& host_;
  std::function<void(keeper_event)> tell_;
  std::vector<keeper_event> unheard_;
  run_job order_;
  job_id job_;
  std::uint32_t epoch_ = 0;
  script script_;
  job_ended ending_;
  std::optional<time_point> ends_at_;
  time_point lease_ends_ = time_point::max();
  int chunks_left_ = 0;
  bool awaiting_inputs_ = false;
  bool streaming_ = false;
  bool end_unreported_ = false;
  bool dead_ = false;
};

class scripted_host::keeper_handle : public process::keeper {
public:
  explicit keeper_handle(std::unique_ptr<scripted_host::keeper> process) : held(std::move(process)) {}

  void send(keeper_request request) override {
    if (held) held->send(request);
  }

  std::unique_ptr<scripted_host::keeper> held;
};

class scripted_host::lane : public file_lane {
public:
  lane(scripted_host& host, std::function<void(file_reply)> reply) : host_(host), reply_(std::move(reply)) {
    host_.lanes_.push_back(this);
  }
  lane(const lane&) = delete;
  ~lane() override { std::erase(host_.lanes_, this); }

  void send(file_request request) override {
    has_stream_ |=
        std::holds_alternative<open_inputs>(request) || std::holds_alternative<open_outputs>(request);
    requests_.push_back(std::move(request));
  }

  bool step() {
    if (requests_.empty()) return false;
    if (!due_ && host_.file_delay) due_ = host_.clock_() + host_.file_delay();
    if (due_ && *due_ > host_.clock_()) return false;
    if (has_lost_stream_) {
      lose_helper(false);
    } else {
      reply_(serve_next());
    }
    return true;
  }

  std::optional<time_point> next_due() const { return due_; }

  void lose_helper(bool after_work) {
    const std::size_t unanswered = requests_.size();
    if (after_work && unanswered > 0 && !has_lost_stream_) serve_next();
    requests_.clear();
    due_.reset();
    has_lost_stream_ = has_stream_;
    for (std::size_t left = unanswered; left > 0; --left)
      reply_({.failed = {0, "lost the file helper"}, .helper_lost = true, .part = {{}, true}});
  }

private:
  file_reply serve_next() {
    const file_request next = std::move(requests_.front());
    requests_.pop_front();
    due_.reset();
    if (host_.on_file_request) host_.on_file_request(next);
    return std::visit([this](const auto& request) { return serve(request); }, next);
  }

  failure trouble_with(const std::string& path) const {
    const auto found = host_.broken_paths.find(path);
    return found == host_.broken_paths.end()
               ? failure{}
               : failure{found->second, path + ": " + std::strerror(found->second)};
  }

  file_reply serve(const check_paths& request) {
    for (const path_check& check : request.checks) {
      if (failure failed = trouble_with(check.path)) return {failed};
    }
    return {};
  }

  file_reply serve(const append_log& request) {
    if (failure failed = trouble_with(request.path)) return {failed};
    user_file& log = host_.files_[request.path];
    constexpr std::string_view closing = "\n...\n";
    std::size_t from = request.offset <= log.bytes.size() ? request.offset : 0;
    const std::string before = request.check_first ? log.bytes : "";
    for (std::string_view rest = request.events; !rest.empty();) {
      const std::string_view event = rest.substr(0, rest.find(closing) + closing.size());
      rest.remove_prefix(event.size());
      if (const auto found = request.check_first ? before.find(event, from) : std::string::npos;
          found == std::string::npos) {
        log.bytes += event;
      } else {
        from = found + event.size();
      }
    }
    if (request.sync) log.synced = log.bytes.size();
    return {.size = log.bytes.size()};
  }

  file_reply serve(const open_inputs& request) {
    chunks_left_ = host_.input_chunks;
    for (const input_file& file : request.files) {
      if (!input_failure_) input_failure_ = trouble_with(file.path);
    }
    return {};
  }

  file_reply serve(const read_chunk&) {
    chunks_left_ = std::max(chunks_left_ - 1, 0);
    return {.failed = input_failure_, .part = {"input", chunks_left_ == 0}};
  }

  /// A workflow's files are real ones.
  file_reply serve(const workflow_errand& request) {
    if (!host_.writes_workflow_files && !request.order.empty() && decode<dag::errand>(request.order).write)
      return {.part = {{}, true}};
    try {
      return {.part = {clerk_.run(request.order), !clerk_.has_more()}};
    } catch (const std::exception& fault) {
      return {{0, fault.what()}};
    }
  }

  file_reply serve(const open_outputs& request) {
    is_checkpoint_ = request.placement.makes_folder;
    return {};
  }

  file_reply serve(const write_chunk& request) {
    is_garbled_ |= !request.part.bytes.starts_with(chunk_heading(chunks_written_++));
    if (!request.part.last) return {};
    if (request.part.bytes == missing_output_mark) return {{ENOENT, "the job did not create its output"}};
    if (is_checkpoint_ && !is_garbled_) return {};
    const run_news news =
        run_in(request.part.bytes, is_garbled_ ? run_news::kind::garbled : run_news::kind::delivered);
    ++host_.deliveries[news.job];
    if (host_.on_run) host_.on_run(news);
    return {};
  }

  file_reply serve(const write_at& request) {
    if (failure failed = trouble_with(request.path)) return {failed};
    std::string& bytes = host_.files_[request.path].bytes;
    bytes.resize(request.offset);
    bytes += request.bytes;
    streamed_.insert(request.path);
    return {};
  }

  file_reply serve(const sync_writes&) {
    for (const std::string& path : streamed_) host_.files_[path].synced = host_.files_[path].bytes.size();
    return {};
  }

  file_reply serve(const spool_errand&) { return {{ENOENT, "a scripted host has no spools"}}; }

  scripted_host& host_;
  std::function<void(file_reply)> reply_;
  std::deque<file_request> requests_;
  int chunks_left_ = 0;
  int chunks_written_ = 0;
  bool is_garbled_ = false;
  bool is_checkpoint_ = false;
  bool has_stream_ = false;
  bool has_lost_stream_ = false;
  std::optional<time_point> due_;
  failure input_failure_;
  dag::clerk clerk_;
  std::set<std::string> streamed_;
};

scripted_host::scripted_host(std::function<time_point()> clock) : clock_(std::move(clock)) {}

scripted_host::~scripted_host() = default;

std::unique_ptr<process::keeper> scripted_host::open_keeper(const std::string&, const std::string&,
                                                            std::function<void(keeper_event)> on_event) {
  ++keepers_opened;
  return std::make_unique<keeper_handle>(std::make_unique<keeper>(*this, std::move(on_event)));
}

void scripted_host::detach(process::keeper& handle, std::function<void(int)> done) {
  auto& kept = detached_[++last_detached_] = std::move(dynamic_cast<keeper_handle&>(handle).held);
  kept->detach();
  done(last_detached_);
}

std::unique_ptr<process::keeper> scripted_host::adopt(int number,
                                                      std::function<void(keeper_event)> on_event) {
  std::unique_ptr<keeper> kept = std::move(detached_.at(number));
  kept->attach(std::move(on_event));
  return std::make_unique<keeper_handle>(std::move(kept));
}

void scripted_host::end_detached_keepers() {
  detached_.clear();
}

std::unique_ptr<file_lane> scripted_host::open_lane(const std::string&,
                                                    std::function<void(file_reply)> on_reply) {
  return std::make_unique<lane>(*this, std::move(on_reply));
}

bool scripted_host::step() {
  for (lane* each : lanes_) {
    if (!files_hang && each->step()) return true;
  }
  for (keeper* each : keepers_) {
    if (!each->running() || *each->next_due() > clock_()) continue;
    each->end_job();
    return true;
  }
  return false;
}

std::optional<time_point> scripted_host::next_due() const {
  std::optional<time_point> first;
  for (const keeper* each : keepers_) {
    if (const auto due = each->next_due(); due && (!first || *due < *first)) first = due;
  }
  for (const lane* each : lanes_) {
    if (const auto due = each->next_due(); due && !files_hang && (!first || *due < *first)) first = due;
  }
  return first;
}

void scripted_host::cut_power() {
  for (auto& [path, file] : files_) file.bytes.resize(std::min(file.synced, file.bytes.size()));
}

void scripted_host::kill_keepers() {
  std::ranges::for_each(keepers_, &keeper::die);
}

void scripted_host::kill_file_helpers(bool after_work) {
  for (lane* each : lanes_) each->lose_helper(after_work);
}

std::size_t scripted_host::running() const {
  return static_cast<std::size_t>(std::ranges::count_if(keepers_, &keeper::running));
}

std::string scripted_host::file(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? "" : found->second.bytes;
}

}  // namespace troupe::testing
