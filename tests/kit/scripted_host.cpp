#include "tests/kit/scripted_host.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "runtime/classad/forms.hpp"
#include "runtime/dag/clerk.hpp"

namespace troupe::testing {

using namespace process;
using actors::time_point;

namespace {

constexpr std::string_view missing_output_mark = "missing";

job_id job_in(const std::string& ad_text) {
  const classad::ad ad = classad::parse_ad(ad_text);
  return {static_cast<int>(ad.integer("ClusterId").value()), static_cast<int>(ad.integer("ProcId").value())};
}

}  // namespace

class scripted_host::keeper : public process::keeper {
public:
  keeper(scripted_host& host, std::function<void(keeper_event)> tell) : host_(host), tell_(std::move(tell)) {
    host_.keepers_.push_back(this);
  }
  keeper(const keeper&) = delete;
  ~keeper() override { std::erase(host_.keepers_, this); }

  void send(keeper_request request) override {
    if (!dead_) std::visit([this](const auto& order) { obey(order); }, request);
  }

  bool running() const { return ends_at_.has_value(); }

  std::optional<time_point> next_due() const {
    if (!ends_at_) return std::nullopt;
    return std::min(*ends_at_, lease_ends_);
  }

  void end_job() {
    if (lease_ends_ < *ends_at_) ending_ = {.code = SIGKILL, .by_signal = true, .lease_expired = true};
    ends_at_.reset();
    ending_.attempt = order_.attempt;
    ending_.used = script_.uses;
    end_unreported_ = true;
    report_end();
  }

  void die() {
    dead_ = true;
    ends_at_.reset();
    tell_(keeper_lost{"the keeper was killed"});
  }

private:
  void obey(const run_job& order) {
    order_ = order;
    job_ = job_in(order_.job_ad);
    awaiting_inputs_ = order_.has_inputs;
    if (!awaiting_inputs_) start();
  }

  void obey(const feed_input& input) {
    if (!awaiting_inputs_) return;
    tell_(input_taken{order_.attempt});
    if (input.part.last) start();
  }

  void start() {
    awaiting_inputs_ = false;
    auto& queued = host_.scripts[job_];
    script_ = queued.empty() ? host_.usual : queued.front();
    if (!queued.empty()) queued.pop_front();
    if (script_.fails_at)
      return tell_(start_failed{order_.attempt, *script_.fails_at, {ENOENT, "as scripted"}});

    host_.ran_twice_at_once |= std::ranges::any_of(
        host_.keepers_, [&](const keeper* other) { return other->running() && other->job_ == job_; });
    host_.launches.push_back({job_, order_});
    ends_at_ = host_.clock_() + script_.runs_for;
    ending_ = {.code = script_.signal != 0 ? script_.signal : script_.exit_code,
               .by_signal = script_.signal != 0};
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
    lease_ends_ = host_.clock_() + std::chrono::milliseconds(order.remaining_ms);
  }

  void obey(const stream_taken&) {
    streaming_ = false;
    report_end();
  }

  void obey(const pack_outputs&) { chunks_left_ = script_.output_chunks; }

  void obey(const pull_output&) {
    if (chunks_left_ == 0) return;
    const std::string bytes = script_.output_missing ? std::string(missing_output_mark) : order_.job_ad;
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
  run_job order_;
  job_id job_;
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

class scripted_host::lane : public file_lane {
public:
  lane(scripted_host& host, std::function<void(file_reply)> reply) : host_(host), reply_(std::move(reply)) {
    host_.lanes_.push_back(this);
  }
  lane(const lane&) = delete;
  ~lane() override { std::erase(host_.lanes_, this); }

  void send(file_request request) override { requests_.push_back(std::move(request)); }

  bool step() {
    if (requests_.empty()) return false;
    const file_request next = std::move(requests_.front());
    requests_.pop_front();
    reply_(std::visit([this](const auto& request) { return serve(request); }, next));
    return true;
  }

private:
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
    const std::string before = log.bytes;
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
    try {
      return {.part = {clerk_.run(request.order), !clerk_.has_more()}};
    } catch (const std::exception& fault) {
      return {{0, fault.what()}};
    }
  }

  file_reply serve(const open_outputs&) { return {}; }

  file_reply serve(const write_chunk& request) {
    if (!request.part.last) return {};
    if (request.part.bytes == missing_output_mark) return {{ENOENT, "the job did not create its output"}};
    ++host_.deliveries[job_in(request.part.bytes)];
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
  failure input_failure_;
  dag::clerk clerk_;
  std::set<std::string> streamed_;
};

std::unique_ptr<process::keeper> scripted_host::open_keeper(const std::string&, const std::string&,
                                                            std::function<void(keeper_event)> on_event) {
  ++keepers_opened;
  return std::make_unique<keeper>(*this, std::move(on_event));
}

std::unique_ptr<file_lane> scripted_host::open_lane(const std::string&,
                                                    std::function<void(file_reply)> on_reply) {
  return std::make_unique<lane>(*this, std::move(on_reply));
}

bool scripted_host::step() {
  if (!files_hang && std::ranges::any_of(lanes_, &lane::step)) return true;
  const auto due = std::ranges::find_if(
      keepers_, [&](const keeper* each) { return each->running() && *each->next_due() <= clock_(); });
  if (due == keepers_.end()) return false;
  (*due)->end_job();
  return true;
}

std::optional<time_point> scripted_host::next_due() const {
  std::optional<time_point> first;
  for (const keeper* each : keepers_) {
    if (const auto due = each->next_due(); due && (!first || *due < *first)) first = due;
  }
  return first;
}

void scripted_host::cut_power() {
  for (auto& [path, file] : files_) file.bytes.resize(std::min(file.synced, file.bytes.size()));
}

void scripted_host::kill_keepers() {
  std::ranges::for_each(keepers_, &keeper::die);
}

std::size_t scripted_host::running() const {
  return static_cast<std::size_t>(std::ranges::count_if(keepers_, &keeper::running));
}

std::string scripted_host::file(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? "" : found->second.bytes;
}

}  // namespace troupe::testing
