#include "actors/protocol/ordered_link.hpp"

#include <algorithm>

#include "actors/protocol/claim_messages.hpp"

namespace troupe::actors {

void ordered_link::send(message content) {
  if (unacknowledged_.empty()) retry_after(first_retry);
  post(content, ++sent_);
  unacknowledged_.push_back(std::move(content));
}

void ordered_link::send_unordered(message content) const {
  world_->post(peer_, {.content = std::move(content), .acknowledged = received_});
}

bool ordered_link::accept(const envelope& mail) {
  const std::uint64_t known = sent_ - unacknowledged_.size();
  if (mail.acknowledged > known && mail.acknowledged <= sent_) {
    const auto news = static_cast<std::ptrdiff_t>(mail.acknowledged - known);
    unacknowledged_.erase(unacknowledged_.begin(), unacknowledged_.begin() + news);
    if (!unacknowledged_.empty()) retry_after(first_retry);
  }
  if (mail.sequence == 0) return mail.content.get<link_receipt>() == nullptr;
  if (mail.sequence != received_ + 1) {
    send_unordered(link_receipt{});
    return false;
  }
  ++received_;
  return true;
}

bool ordered_link::retry() {
  if (unacknowledged_.empty()) return false;
  if (world_->now() < retry_at_) {
    world_->wake_at(retry_at_);
    return false;
  }
  std::uint64_t sequence = sent_ - unacknowledged_.size();
  for (const message& content : unacknowledged_) post(content, ++sequence);
  retry_after(std::min<duration>(2 * delay_, slowest_retry));
  return true;
}

void ordered_link::post(const message& content, std::uint64_t sequence) const {
  world_->post(peer_, {.content = content, .sequence = sequence, .acknowledged = received_});
}

void ordered_link::retry_after(duration delay) {
  delay_ = delay;
  retry_at_ = world_->now() + delay;
  world_->wake_at(retry_at_);
}

}  // namespace troupe::actors
