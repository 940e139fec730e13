#include "actors/link/paced_backlog.hpp"

#include "actors/protocol/network_messages.hpp"

namespace troupe::actors::link {

void paced_backlog::settle(std::size_t backlog) {
  while (!waiting_.empty() && added_ - waiting_.front().end >= backlog) {
    bytes_ -= waiting_.front().bytes;
    numbered_.erase(waiting_.front().name);
    waiting_.pop_front();
  }
}

bool paced_backlog::holds(const std::string& receiver, const envelope& mail) const {
  return mail.sequence != 0 && !numbered_.empty() &&
         numbered_.contains({mail.sequence, mail.from.name, receiver});
}

void paced_backlog::add(const std::string& receiver, const envelope& mail, std::size_t bytes,
                        std::size_t backlog) {
  added_ += bytes;
  if (backlog < least_noted) return;
  const auto* relayed = mail.content.get<circuit_data>();
  if (mail.sequence == 0 && (!relayed || relayed->bytes.size() > circuit_window)) return;
  waiting_.push_back({{mail.sequence, mail.from.name, receiver}, bytes, added_});
  if (mail.sequence != 0) numbered_.insert(waiting_.back().name);
  bytes_ += bytes;
}

}  // namespace troupe::actors::link
