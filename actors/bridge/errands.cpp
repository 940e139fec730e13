#include "actors/bridge/errands.hpp"

#include <fmt/format.h>

#include "actors/bridge/call_format.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::bridge {

namespace {

remote_answer read_answer(const process::job_ended& ended, const std::string& output,
                          const std::string& error) {
  if (ended.by_signal) return {fmt::format("the bridge's process died of signal {}", ended.code)};
  if (ended.code != 0) return {"the bridge's process has failed: " + one_line(trim(error).substr(0, 1000))};
  try {
    return decode_answer(output);
  } catch (const std::exception& fault) {
    return {fmt::format("the answer of the bridge's process cannot be read: {}", fault.what())};
  }
}

}  // namespace

bool errands::receive(const message& content) {
  return dispatch(content, this, &errands::on_news, &errands::on_call);
}

void errands::on_call(remote_call& call) {
  owner_calls& calls = owners_[call.bridge.owner];
  calls.waiting.emplace_back(sender(), std::move(call));
  start_what_fits(calls);
}

void errands::start_what_fits(owner_calls& calls) {
  for (; !calls.waiting.empty() && calls.running < most_calls_of_an_owner; ++calls.running) {
    start_call(calls.waiting.front().first, calls.waiting.front().second);
    calls.waiting.pop_front();
  }
}

void errands::start_call(const address& waiting, const remote_call& call) {
  const std::uint64_t number = call.number;
  auto keeper = host_.open_keeper(call.bridge.owner, settings_->execute_folder,
                                  [post = world().own_mailbox(), number](process::keeper_event event) {
                                    post(keeper_news{number, std::move(event)});
                                  });
  // The call holds environments, so it goes in the sandbox's ad file and not on a command line.
  keeper->send(process::run_job{.attempt = number,
                                .executable = "/proc/self/exe",
                                .arguments = {"troupe", "node", call_flag},
                                .environment = settings_->environment,
                                .input = ".job.ad",
                                .output = process::sandbox_stdout,
                                .error = process::sandbox_stderr,
                                .stream_output = true,
                                .stream_error = true,
                                .job_ad = encode_call(call)});
  running_.emplace(number, errand{waiting, call.bridge.owner, std::move(keeper)});
}

void errands::on_news(const keeper_news& news) {
  const auto found = running_.find(news.errand);
  if (found == running_.end()) return;
  errand& run = found->second;
  const auto finish = [&](remote_answer result) {
    result.number = news.errand;
    send(run.waiting, std::move(result));
    owner_calls& calls = owners_.at(run.owner);
    running_.erase(found);
    --calls.running;
    start_what_fits(calls);
  };
  if (const auto* part = std::get_if<process::streamed_output>(&news.event)) {
    (part->is_error ? run.error : run.output) += part->bytes;
    run.keeper->send(process::stream_taken{});
  } else if (const auto* ended = std::get_if<process::job_ended>(&news.event)) {
    finish(read_answer(*ended, run.output, run.error));
  } else if (const auto* failed = std::get_if<process::start_failed>(&news.event)) {
    finish({"the bridge's process cannot start: " + failed->cause.text});
  } else if (const auto* lost = std::get_if<process::keeper_lost>(&news.event)) {
    finish({"the bridge's process is lost: " + lost->cause});
  }
}

}  // namespace troupe::actors::bridge
