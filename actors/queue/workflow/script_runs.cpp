#include "actors/queue/workflow/script_runs.hpp"

#include <fmt/format.h>

#include <csignal>
#include <utility>

#include "runtime/dag/progress.hpp"

namespace troupe::actors::queue {

void script_runs::reserve(std::uint64_t number) {
  runs_[number];
  ++counts_[static_cast<std::size_t>(kind_of(number))];
}

void script_runs::launch(std::uint64_t number, const dag::script& rules, std::vector<std::string> words,
                         const std::string& folder, const std::vector<std::string>& environment) {
  run& started = runs_.at(number);
  started.words = std::move(words);
  started.serial = ++launches_;
  const std::string captured = std::string(process::sandbox_marker) + "/output";
  process::run_job order{.attempt = started.serial,
                         .executable = started.words.front(),
                         .arguments = started.words,
                         .environment = environment,
                         .working_folder = folder,
                         .output = rules.debugs_output ? captured : "",
                         .error = rules.debugs_error ? captured : "",
                         .stream_output = rules.debugs_output,
                         .stream_error = rules.debugs_error && !rules.debugs_output,
                         // The workflow's own job is proc 0.
                         .job_ad = fmt::format("ClusterId = {}\nProcId = {}\n", where_.workflow, number + 1)};
  started.keeper = where_.host.open_keeper(
      where_.owner, where_.execute_folder,
      [post = where_.world.own_mailbox(), number, serial = started.serial](process::keeper_event event) {
        post(script_event{number, serial, std::move(event)});
      });
  started.keeper->send(std::move(order));
}

void script_runs::stop(const std::function<bool(dag::node_index)>& wanted) {
  constexpr std::int64_t grace_ms = 5000;
  for (auto& [number, each] : runs_) {
    if (each.keeper && wanted(node_of(number)) && !std::exchange(each.is_stopping, true))
      each.keeper->send(process::stop_job{SIGTERM, grace_ms});
  }
}

std::optional<script_runs::ending> script_runs::take(script_event& news) {
  const auto found = runs_.find(news.number);
  if (found == runs_.end() || found->second.serial != news.serial) return std::nullopt;
  if (const auto* piece = std::get_if<process::streamed_output>(&news.event)) {
    constexpr std::size_t most_output = std::size_t{1} << 20;
    std::string& output = found->second.output;
    output.append(piece->bytes, 0, most_output - output.size());
    found->second.keeper->send(process::stream_taken{});
  } else if (const auto* ended = std::get_if<process::job_ended>(&news.event)) {
    if (ended->stopped) return cancel(news.number);
    return finish(news.number, ended->by_signal ? -ended->code : ended->code, "");
  } else if (auto* failed = std::get_if<process::start_failed>(&news.event)) {
    if (failed->stage == process::start_stage::stopped) return cancel(news.number);
    return finish(news.number, dag::return_not_started, std::move(failed->cause.text));
  } else if (auto* lost = std::get_if<process::keeper_lost>(&news.event)) {
    return finish(news.number, std::nullopt, std::move(lost->cause));
  }
  return std::nullopt;
}

script_runs::ending script_runs::finish(std::uint64_t number, std::optional<int> code, std::string cause) {
  run ended = std::move(runs_.extract(number).mapped());
  --counts_[static_cast<std::size_t>(kind_of(number))];
  return {node_of(number),  kind_of(number),        code,
          std::move(cause), std::move(ended.words), std::move(ended.output)};
}

}  // namespace troupe::actors::queue
