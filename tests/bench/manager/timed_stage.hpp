#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>

#include "actors/protocol/actor.hpp"
#include "tests/bench/shares/thread_time.hpp"

namespace troupe::testing {

/// Runs one node's actors on the caller's thread and a virtual clock, and times their work alone.
class timed_stage {
public:
  struct cost {
    double seconds = 0;
    /// Of one message.
    double longest = 0;
  };

  /// `outside` gets the messages for actors that are not here.
  timed_stage(std::string node, std::function<void(const actors::address&, const actors::envelope&)> outside)
      : node_(std::move(node)), outside_(std::move(outside)) {}

  actors::address add(std::string name, std::unique_ptr<actors::actor> rules) {
    actors::address where{node_, std::move(name)};
    seat& taken = seats_.try_emplace(where, *this, where, std::move(rules)).first->second;
    taken.rules->begin(taken);
    return where;
  }

  void post(const actors::address& to, actors::envelope mail) { mail_.emplace_back(to, std::move(mail)); }

  /// Lets `time` pass, and then runs until nothing is left to do.
  void settle(actors::duration time) {
    now_ += time;
    for (auto& [where, each] : seats_) {
      if (!each.alarm || *each.alarm > now_) continue;
      each.alarm.reset();
      charge([&rules = *each.rules] { rules.wake(); });
    }
    for (; !mail_.empty(); mail_.pop_front()) {
      const actors::envelope& mail = mail_.front().second;
      if (const auto found = seats_.find(mail_.front().first); found != seats_.end()) {
        charge([&] { found->second.rules->deliver(mail); });
      } else {
        outside_(mail_.front().first, mail);
      }
    }
  }

  cost take_cost() { return std::exchange(cost_, {}); }

private:
  struct seat final : actors::context {
    seat(timed_stage& host, actors::address place, std::unique_ptr<actors::actor> actor)
        : stage(host), where(std::move(place)), rules(std::move(actor)) {}

    const actors::address& self() const override { return where; }
    actors::time_point now() const override { return stage.now_; }
    std::int64_t unix_time() const override {
      return stage.now_.time_since_epoch() / std::chrono::seconds(1);
    }
    std::uint64_t random() override { return stage.dice_(); }
    void post(const actors::address& to, actors::envelope mail) override {
      mail.from = where;
      stage.post(to, std::move(mail));
    }
    actors::mailbox own_mailbox() override {
      return [this](actors::message content) { post(where, {std::move(content)}); };
    }
    void wake_at(actors::time_point when) override { alarm = std::min(alarm.value_or(when), when); }
    actors::address spawn(std::string name, std::unique_ptr<actors::actor> actor) override {
      return stage.add(std::move(name), std::move(actor));
    }
    void quit() override {}
    void log(std::string_view) override {}

    timed_stage& stage;
    actors::address where;
    std::unique_ptr<actors::actor> rules;
    std::optional<actors::time_point> alarm;
  };

  template <class Action>
  void charge(Action action) {
    const double seconds = thread_time_of(action);
    cost_ = {cost_.seconds + seconds, std::max(cost_.longest, seconds)};
  }

  std::string node_;
  std::function<void(const actors::address&, const actors::envelope&)> outside_;
  std::map<actors::address, seat> seats_;
  std::deque<std::pair<actors::address, actors::envelope>> mail_;
  actors::time_point now_{std::chrono::hours(1)};
  std::mt19937_64 dice_{1};
  cost cost_;
};

}  // namespace troupe::testing
