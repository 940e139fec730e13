#include "actors/queue/server/history_desk.hpp"

namespace troupe::actors::queue {

bool history_desk::receive(const message& content) {
  return dispatch(content, this, &history_desk::on_trimming, &history_desk::on_failed);
}

void history_desk::wake() {
  if (!settings().history_seconds && !settings().history_bytes) return;
  if (world().now() >= next_look_) {
    next_look_ = world().now() + interval;
    if (!std::exchange(looking_, true)) look();
  }
  world().wake_at(next_look_);
}

void history_desk::look() {
  const counters& numbers = queue().numbers();
  const std::uint64_t excess =
      numbers.history_bytes - std::min(numbers.history_bytes, settings().history_bytes.value_or(UINT64_MAX));
  const std::int64_t keep_from =
      settings().history_seconds ? world().unix_time() - *settings().history_seconds : 0;
  services()->store.read([post = world().own_mailbox(), oldest = numbers.oldest_history, excess,
                          keep_from](const store::snapshot& stored) {
    try {
      post(trim_history(stored, oldest, excess, keep_from));
    } catch (const std::exception& fault) {
      post(trimming_failed{fault.what()});
    }
  });
}

void history_desk::on_trimming(history_trimming& trimmed) {
  const bool more = trimmed.more;
  if (!trimmed.erasures.empty()) queue().trim_history(std::move(trimmed));
  // Until the commit, the same records would be found again.
  owner().when_durable([this, more] {
    looking_ = more;
    if (more) look();
  });
}

void history_desk::on_failed(const trimming_failed& failed) {
  world().log("Cannot trim history: " + failed.cause);
  looking_ = false;
}

}  // namespace troupe::actors::queue
