#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>

namespace troupe::actors::queue {

/// A queue for each user, and the users take turns.
template <class Item>
class user_turns {
public:
  bool empty() const { return queues_.empty(); }

  std::size_t waiting_for(const std::string& user) const {
    const auto found = queues_.find(user);
    return found == queues_.end() ? 0 : found->second.size();
  }

  void add(const std::string& user, Item item) { queues_[user].push_back(std::move(item)); }

  /// The next user's queue, to take from until `end_turn`. Some user must be waiting.
  std::deque<Item>& begin_turn() {
    auto turn = queues_.upper_bound(last_user_);
    if (turn == queues_.end()) turn = queues_.begin();
    last_user_ = turn->first;
    return turn->second;
  }

  void end_turn() {
    if (waiting_for(last_user_) == 0) queues_.erase(last_user_);
  }

  /// A turn of one item.
  Item take() {
    std::deque<Item>& waiting = begin_turn();
    Item first = std::move(waiting.front());
    waiting.pop_front();
    end_turn();
    return first;
  }

private:
  std::map<std::string, std::deque<Item>> queues_;
  std::string last_user_;
};

}  // namespace troupe::actors::queue
