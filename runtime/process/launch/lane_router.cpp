#include "runtime/process/launch/lane_router.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <vector>

#include "runtime/process/launch/callback_gate.hpp"

namespace troupe::process {

namespace {

/// The job is not to blame, and may try again.
file_reply passing_failure(std::string cause) {
  return {.failed = {0, std::move(cause)}, .helper_lost = true, .part = {{}, true}};
}

}  // namespace

struct lane_router::lane {
  lane(std::uint64_t lane_id, std::string owner, std::function<void(file_reply)> on_reply)
      : id(lane_id), account(std::move(owner)), replies(std::move(on_reply)) {}

  std::uint64_t id;
  std::string account;
  callback_gate<file_reply> replies;
  /// The files of `write_at`, until a `sync_writes` with nothing behind it succeeds.
  std::set<std::string> unsynced;
  bool last_request_syncs = false;
};

struct lane_router::helper {
  struct served_lane {
    std::shared_ptr<lane> owner;
    std::size_t unanswered = 0;
    bool has_stream = false;
    bool reads_inputs = false;
    /// Of the last reply, or of the request that ended a time without any.
    std::chrono::steady_clock::time_point waits_since;
  };

  std::shared_ptr<connection> link;
  std::unordered_map<std::uint64_t, served_lane> lanes;
  /// Lanes that were abandoned, and have not answered since.
  std::set<std::uint64_t> hung;
  bool used_lately = true;
};

class lane_router::lane_handle final : public file_lane {
public:
  lane_handle(std::shared_ptr<lane_router> router, std::shared_ptr<lane> state)
      : router_(std::move(router)), lane_(std::move(state)) {}
  ~lane_handle() override { router_->close(*lane_); }

  void send(file_request request) override { router_->send(lane_, std::move(request)); }

private:
  std::shared_ptr<lane_router> router_;
  std::shared_ptr<lane> lane_;
};

void lane_router::use(switchboard* board) {
  const std::scoped_lock lock(mutex_);
  board_ = board;
}

std::unique_ptr<file_lane> lane_router::open(const std::string& account,
                                             std::function<void(file_reply)> on_reply) {
  const std::scoped_lock lock(mutex_);
  return std::make_unique<lane_handle>(shared_from_this(),
                                       std::make_shared<lane>(++last_lane_, account, std::move(on_reply)));
}

std::shared_ptr<lane_router::helper> lane_router::start_helper(const std::string& account) {
  auto started = std::make_shared<helper>();
  // The connection drops its handlers when it ends, which breaks the cycle.
  started->link = board_->connect(
      {.account = account},
      {[this, started](const frame& received) { take_reply(*started, received); },
       [this, started, account](const std::string& cause) { lose(account, *started, cause); }});
  return started;
}

void lane_router::send(const std::shared_ptr<lane>& sender, file_request request) {
  std::unique_lock lock(mutex_, std::defer_lock);
  auto* sync = std::get_if<sync_writes>(&request);
  if (sync != nullptr) {
    lock.lock();
    sync->paths.insert(sync->paths.end(), sender->unsynced.begin(), sender->unsynced.end());
    lock.unlock();
  }
  std::string bytes = encode_alternative(request, sender->id);

  lock.lock();
  if (board_ == nullptr) return;
  sender->last_request_syncs = sync != nullptr;
  if (const auto* write = std::get_if<write_at>(&request)) sender->unsynced.insert(write->path);
  auto& target = helpers_[sender->account];
  if (!target) target = start_helper(sender->account);
  target->used_lately = true;
  const bool opens_inputs = std::holds_alternative<open_inputs>(request);
  if (opens_inputs && target->hung.size() >= most_hung_lanes) {
    lock.unlock();
    return sender->replies.deliver(passing_failure("too many of this user's inputs still hang"));
  }
  auto& served = target->lanes[sender->id];
  served.owner = sender;
  if (opens_inputs) served.reads_inputs = true;
  if (opens_inputs || std::holds_alternative<open_outputs>(request)) served.has_stream = true;
  if (served.unanswered++ == 0 && served.reads_inputs) served.waits_since = std::chrono::steady_clock::now();
  const auto link = target->link;
  lock.unlock();
  link->send(std::move(bytes));
}

void lane_router::close(lane& closed) {
  closed.replies.close();
  const std::scoped_lock lock(mutex_);
  const auto found = helpers_.find(closed.account);
  if (found == helpers_.end() || found->second->lanes.erase(closed.id) == 0) return;
  found->second->link->send(make_frame({close_lane_kind, closed.id}));
}

void lane_router::take_reply(helper& from, const frame& received) {
  auto reply = decode<file_reply>(received.body);
  std::unique_lock lock(mutex_);
  const auto found = from.lanes.find(received.lane);
  from.hung.erase(received.lane);
  if (found == from.lanes.end() || found->second.unanswered == 0) return;
  if (found->second.reads_inputs) found->second.waits_since = std::chrono::steady_clock::now();
  const auto owner = found->second.owner;
  if (--found->second.unanswered == 0 && owner->last_request_syncs && !reply.failed) owner->unsynced.clear();
  lock.unlock();
  owner->replies.deliver(std::move(reply));
}

void lane_router::lose(const std::string& account, helper& lost, const std::string& cause) {
  std::unique_lock lock(mutex_);
  if (const auto found = helpers_.find(account); found != helpers_.end() && found->second.get() == &lost) {
    helpers_.erase(found);
  }
  const auto lanes = std::exchange(lost.lanes, {});
  lock.unlock();
  const file_reply reply = passing_failure("lost the file helper of " + account + ": " + cause);
  for (const auto& [id, served] : lanes) {
    for (std::size_t left = served.unanswered; left > 0; --left) served.owner->replies.deliver(reply);
  }
}

void lane_router::abandon_stalled_inputs(std::chrono::milliseconds patience) {
  const auto too_old = std::chrono::steady_clock::now() - patience;
  std::vector<helper::served_lane> stalled;
  std::unique_lock lock(mutex_);
  for (const auto& entry : helpers_) {
    helper& each = *entry.second;
    std::erase_if(each.lanes, [&](const auto& numbered) {
      const helper::served_lane& served = numbered.second;
      if (!served.reads_inputs || served.unanswered == 0 || served.waits_since > too_old) return false;
      each.hung.insert(numbered.first);
      each.link->send(make_frame({close_lane_kind, numbered.first}));
      stalled.push_back(served);
      return true;
    });
  }
  lock.unlock();
  for (const helper::served_lane& served : stalled) {
    for (std::size_t left = served.unanswered; left > 0; --left)
      served.owner->replies.deliver(passing_failure("the file system of an input does not answer"));
  }
}

void lane_router::retire_idle() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(helpers_, [](const auto& entry) {
    helper& each = *entry.second;
    const auto is_busy = [](const auto& served) {
      return served.second.unanswered > 0 || served.second.has_stream;
    };
    if (std::exchange(each.used_lately, false) ||
        std::any_of(each.lanes.begin(), each.lanes.end(), is_busy)) {
      return false;
    }
    each.link->hang_up();
    return true;
  });
}

}  // namespace troupe::process
