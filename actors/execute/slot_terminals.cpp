#include "actors/execute/slot.hpp"
#include "actors/protocol/gateway_messages.hpp"

// How a slot passes a gateway's calls to the terminals that its keeper holds.
namespace troupe::actors::execute {

void slot::on_terminal(relayed_terminal& relayed) {
  constexpr std::size_t most_open_calls = 256;
  const auto refuse = [&](refusal::kind why, const char* cause) {
    answer(relayed.asked_by, refusal{why, cause});
  };
  process::terminal_call& call = relayed.request.call;
  const bool opens = call.what == process::terminal_call::kind::open;
  const auto& attempt = state_.attempt;
  if (!attempt || !attempt->started || attempt->job != relayed.request.job || (opens && !job_running()))
    return refuse(refusal::kind::not_found, "the job is not running there");
  if (!attempt->started->opens_terminals)
    return refuse(refusal::kind::conflict, "the job was started by a release that has no terminals");
  if (opens &&
      !classad::evaluate(settings_->launch.allows_terminals, state_.ad, attempt->job_ad.get(), unix_time())
           .is_true())
    return refuse(refusal::kind::forbidden, "the machine's ENABLE_SSH_TO_JOB does not allow it");
  if (leaving_ || terminal_calls_.size() >= most_open_calls)
    return refuse(refusal::kind::unavailable, "the job's slot is busy");
  // Random, since an answer to the process before may still be on its way.
  call.number = world().random();
  terminal_calls_.emplace_back(call.number, relayed.asked_by);
  keeper_->call_terminal(call);
}

void slot::on_terminal_answer(process::terminal_answer& given) {
  const auto waiting = std::ranges::find(terminal_calls_, given.number, &open_peek::first);
  if (waiting == terminal_calls_.end()) return;
  answer(waiting->second, std::move(given));
  terminal_calls_.erase(waiting);
}

/// A slot that only leaves for the node's next process keeps its terminals.
void slot::refuse_terminal_calls() {
  const refusal refused{leaving_ ? refusal::kind::unavailable : refusal::kind::not_found,
                        "the job's slot is closing"};
  for (const auto& [number, waiting] : std::exchange(terminal_calls_, {})) answer(waiting, refused);
}

}  // namespace troupe::actors::execute
