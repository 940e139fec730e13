#include <fmt/format.h>

#include <set>
#include <system_error>

#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/eventlog/event_ad.hpp"
#include "runtime/eventlog/follower.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

enum class echo_form { none, classic, xml, json };

struct wait_request {
  std::string log;
  /// Cluster, proc and subproc. -1 matches any.
  std::array<std::int64_t, 3> job{-1, -1, -1};
  std::optional<std::int64_t> seconds;
  std::optional<std::int64_t> jobs_to_end;
  std::optional<std::int64_t> event_code;
  std::int64_t event_count = 1;
  bool all_events = false;
  bool status = false;
  bool version = false;
  echo_form echo = echo_form::none;
  eventlog::time_style times;
};

void read_echo_options(wait_request& request, std::string_view options) {
  request.echo = echo_form::classic;
  for (const std::string& option : split_list(to_upper(options))) {
    if (option == "XML" || option == "JSON") {
      request.echo = option == "XML" ? echo_form::xml : echo_form::json;
    } else if (option == "UTC") {
      request.times.utc = true;
    } else if (option == "ISO_DATE" || option == "!ISO_DATE" || option == "LEGACY") {
      request.times.iso_date = option == "ISO_DATE";
    } else {
      throw input_error(fmt::format("-echo takes ISO_DATE, LEGACY, UTC, XML and JSON, not {}", option));
    }
  }
}

void read_job_number(wait_request& request, const std::string& word) {
  const auto parts = split_list(word, ".");
  for (std::size_t i = 0; i == 0 || i < parts.size(); ++i) {
    const auto number = i < std::min(parts.size(), request.job.size()) ? to_integer(parts[i]) : std::nullopt;
    if (!number) throw input_error("Couldn't understand job number: " + word);
    request.job[i] = *number;
  }
}

wait_request read_wait_request(arguments words) {
  wait_request request;
  auto operands =
      flags("troupe wait [FLAG...] LOG [CLUSTER[.PROC]]",
            "Follows a job event log until its jobs have ended or were removed. Their exit codes do not "
            "matter.",
            "troupe wait -wait 600 job.log")
          .on("wait SECONDS", "give up after this long; 0 reads what is there",
              [&](flag_reader& in) { request.seconds = in.integer(); })
          .on("num COUNT", "wait for this many jobs, not for all",
              [&](flag_reader& in) { request.jobs_to_end = in.integer(); })
          .on("event-id CODE", "wait for an event of this number; -event-id:N for N of them",
              [&](flag_reader& in) {
                request.event_code = in.integer();
                request.event_count = to_integer(in.modifiers()).value_or(1);
              })
          .on("all|events", "read to the end of the log, or until -wait is over", request.all_events)
          .on("status", "print a line when a job is submitted, starts or ends", request.status)
          .on("d|ebug", "", request.status)
          .on("echo", "print the events; -echo:UTC, :LEGACY, :XML and :JSON change their form",
              [&](flag_reader& in) { read_echo_options(request, in.modifiers()); })
          .on("log FILE", "", request.log)
          .on("version", "print the version", request.version)
          .ignore("attach")
          .parse(words, [](std::string_view word) { return word == "-1"; });
  if (!request.log.empty()) operands.insert(operands.begin(), request.log);
  if (request.version) return request;
  if (operands.empty()) throw input_error("name a job event log, or try --help");
  if (operands.size() > 2) throw input_error("Extra argument: " + operands[2]);
  if (request.jobs_to_end && request.all_events) throw input_error("-num cannot be used with -allevents");
  if (request.jobs_to_end.value_or(1) < 1) throw input_error("-num must be greater than zero");
  if (request.all_events && !request.seconds) request.seconds = 0;
  request.log = operands[0];
  if (operands.size() == 2) read_job_number(request, operands[1]);
  return request;
}

void echo_event(const eventlog::record& event, const wait_request& request) {
  std::string text;
  if (request.echo == echo_form::classic) {
    eventlog::append_header(text, event.code, event.job, event.when, request.times);
    text.append(event.text).append("...\n");
  } else if (request.echo == echo_form::xml) {
    classad::append_xml(text, eventlog::to_ad(event, request.times.utc));
  } else {
    text = classad::to_json(eventlog::to_ad(event, request.times.utc), classad::json_layout::indented) + '\n';
  }
  fmt::print("{}", text);
}

/// What the log has said so far about the jobs asked for.
class wait_progress {
public:
  explicit wait_progress(const wait_request& request) : request_(request) {}

  void observe(const eventlog::record& event) {
    const std::array<std::int64_t, 3> id{event.job.cluster, event.job.proc, 0};
    if (!std::ranges::equal(request_.job, id,
                            [](auto wanted, auto found) { return wanted == -1 || wanted == found; })) {
      return;
    }
    if (request_.echo != echo_form::none) echo_event(event, request_);
    const auto say = [&](std::string_view what, std::string_view detail = "") {
      if (request_.status) fmt::print("{}.{}.0 {}{}\n", id[0], id[1], what, detail);
    };
    if (event.code == request_.event_code) ++awaited_events_;
    if (event.code == eventlog::submitted::code) {
      unfinished_.insert(event.job);
      any_submitted_ = true;
      say("submitted");
    } else if (event.code == eventlog::terminated::code || event.code == eventlog::aborted::code) {
      unfinished_.erase(event.job);
      ++ended_;
      say(event.code == eventlog::aborted::code ? "aborted" : "completed");
    } else if (event.code == eventlog::executing::code) {
      say("executing on host ", eventlog::host_of(event));
    } else if (event.code == request_.event_code) {
      say(fmt::format("event {} found", event.code));
    }
  }

  /// The last line, once the wait is over. All jobs can be done only `at_end`: more may follow in the log.
  std::optional<std::string> success(bool at_end) const {
    if (request_.jobs_to_end && ended_ >= *request_.jobs_to_end) {
      return fmt::format("Specifed number of jobs ({}) done.",
                         *request_.jobs_to_end);  // HTCondor's spelling.
    }
    if (request_.event_code && awaited_events_ >= request_.event_count) {
      return fmt::format("Got {} events of id {}", awaited_events_, *request_.event_code);
    }
    const bool for_all = !request_.jobs_to_end && !request_.event_code && !request_.all_events;
    if (for_all && at_end && unfinished_.empty()) return "All jobs done.";
    return std::nullopt;
  }

  void explain_timeout() const {
    if (any_submitted_) {
      fmt::print("Time expired.\n");
    } else if (request_.job[0] != -1) {
      fmt::print(stderr, "This log does not mention that job!\n");
    } else if (request_.event_code) {
      fmt::print(stderr, "Saw only {} events of id {}!\n", awaited_events_, *request_.event_code);
    } else {
      fmt::print(stderr, "This log does not mention any jobs!\n");
    }
  }

private:
  const wait_request& request_;
  std::set<job_id> unfinished_;
  bool any_submitted_ = false;
  std::int64_t ended_ = 0;
  std::int64_t awaited_events_ = 0;
};

eventlog::follower open_log(const std::string& path) {
  try {
    return eventlog::follower(path);
  } catch (const std::system_error& error) {
    throw input_error(fmt::format("Couldn't open {}: {}", path, error.code().message()));
  }
}

int run_wait(arguments words) {
  const wait_request request = read_wait_request(words);
  if (request.version) {
    print_version();
    return 1;  // As in HTCondor, 0 says that the jobs are done.
  }
  constexpr std::int64_t century = std::int64_t{100} * 365 * 86400;
  const auto deadline =
      std::chrono::steady_clock::now() +
      std::chrono::seconds(std::clamp<std::int64_t>(request.seconds.value_or(century), 0, century));
  eventlog::follower log = open_log(request.log);
  wait_progress progress(request);
  while (true) {
    const auto event = log.next();
    if (event) progress.observe(*event);
    if (const auto last_line = progress.success(!event)) {
      fmt::print("{}\n", *last_line);
      return 0;
    }
    if (event) continue;
    if (request.seconds == 0) return 0;
    if (std::chrono::steady_clock::now() >= deadline) {
      progress.explain_timeout();
      return 1;
    }
    std::fflush(stdout);
    log.wait(deadline);
  }
}

const registration wait_command({"wait", "condor_wait", "Wait until the jobs in an event log have ended",
                                 run_wait});

}  // namespace

}  // namespace troupe::cli
