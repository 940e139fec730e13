#include "actors/execute/slot.hpp"
#include "actors/protocol/gateway_messages.hpp"

// How a slot lets a gateway look at its job's output.
namespace troupe::actors::execute {

void slot::on_peek(const relayed_peek& relayed) {
  constexpr std::size_t most_open_peeks = 16;
  const auto refuse = [&](refusal::kind why, const char* cause) {
    answer(relayed.asked_by, refusal{why, cause});
  };
  const peek_output& question = relayed.question;
  if (!job_running() || !state_.attempt->started || (question.job && *question.job != state_.attempt->job))
    return refuse(refusal::kind::not_found, "the job is not running there");
  if (!state_.attempt->started->answers_peeks)
    return refuse(refusal::kind::conflict, "the job was started by a release that cannot show its output");
  if (peeks_.size() >= most_open_peeks)
    return refuse(refusal::kind::unavailable, "too many others are waiting for this job's output");
  // Random, since an answer to the process before may still be on its way.
  const std::uint64_t number = world().random();
  peeks_.emplace_back(number, relayed.asked_by);
  keeper_->peek({number, question.error_stream, question.offset, question.most});
}

void slot::on_peeked(process::file_peeked& seen) {
  const auto waiting = std::ranges::find(peeks_, seen.number, &open_peek::first);
  if (waiting == peeks_.end()) return;
  if (seen.failed) {
    const auto why = seen.failed.number == 0 ? refusal::kind::not_found : refusal::kind::conflict;
    answer(waiting->second, refusal{why, std::move(seen.failed.text)});
  } else {
    answer(waiting->second, output_peeked{seen.offset, seen.size, std::move(seen.bytes)});
  }
  peeks_.erase(waiting);
}

void slot::refuse_open_peeks() {
  for (const auto& [number, waiting] : std::exchange(peeks_, {}))
    answer(waiting, refusal{refusal::kind::unavailable, "the job's slot is closing"});
}

}  // namespace troupe::actors::execute
