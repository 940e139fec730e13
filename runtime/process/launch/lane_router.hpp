#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/process/host.hpp"
#include "runtime/process/launch/switchboard.hpp"

namespace troupe::process {

/// Carries each account's lanes over one connection to its file helper, which it starts and retires. It is
/// the node that retires a helper, so that no request can cross with the helper's leaving.
class lane_router : public std::enable_shared_from_this<lane_router> {
public:
  /// Without a switchboard, lanes do nothing.
  void use(switchboard* board);

  std::unique_ptr<file_lane> open(const std::string& account, std::function<void(file_reply)> on_reply);

  /// Ends the helpers that have had no request since the last call and have no stream.
  void retire_idle();

  /// Fails each stream of inputs that has waited so long for a chunk, as if its helper were lost, so that its
  /// job gives up its slot. The thread that waits cannot be had back. So while an account has
  /// `most_hung_lanes` of those, its further streams of inputs fail at once.
  void abandon_stalled_inputs(std::chrono::milliseconds patience);
  static constexpr std::size_t most_hung_lanes = 64;

private:
  class lane_handle;
  struct lane;
  struct helper;

  void send(const std::shared_ptr<lane>& sender, file_request request);
  void close(lane& closed);
  std::shared_ptr<helper> start_helper(const std::string& account);
  void take_reply(helper& from, const frame& received);
  void lose(const std::string& account, helper& lost, const std::string& cause);

  std::mutex mutex_;
  switchboard* board_ = nullptr;
  std::map<std::string, std::shared_ptr<helper>> helpers_;
  std::uint64_t last_lane_ = 0;
};

}  // namespace troupe::process
