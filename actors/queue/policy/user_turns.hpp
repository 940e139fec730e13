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

  /// It must not be empty.
  Item take() {
    auto turn = queues_.upper_bound(last_user_);
    if (turn == queues_.end()) turn = queues_.begin();
    last_user_ = turn->first;
    Item first = std::move(turn->second.front());
    turn->second.pop_front();
    if (turn->second.empty()) queues_.erase(turn);
    return first;
  }

private:
  std::map<std::string, std::deque<Item>> queues_;
  std::string last_user_;
};

}  // namespace troupe::actors::queue
