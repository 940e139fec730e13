#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runtime/process/file_messages.hpp"
#include "runtime/process/keeper_messages.hpp"

// The seam between actors and the operating system's processes. No call here blocks or throws. Callbacks come
// on another thread, in order, and must be quick; none starts after its handle has been destroyed.
namespace troupe::process {

/// Destroying it ends the keeper, which kills the job and removes the sandbox.
class keeper {
public:
  virtual ~keeper() = default;
  virtual void send(keeper_request request) = 0;
  /// Only for a keeper that has said `job_started::answers_peeks`.
  virtual void peek(const peek_file& /*request*/) {}
  /// Only for a keeper that has said `job_started::opens_terminals`.
  virtual void call_terminal(const terminal_call& /*call*/) {}
};

/// Destroying it drops the requests that have not begun, and removes unfinished outputs.
class file_lane {
public:
  virtual ~file_lane() = default;
  virtual void send(file_request request) = 0;
};

/// Safe to share between threads. A node without root uses its own account, whichever is named.
class host {
public:
  virtual ~host() = default;

  /// Starts a keeper that runs jobs as `account`, each in an empty sandbox under `execute_folder`.
  virtual std::unique_ptr<keeper> open_keeper(const std::string& account, const std::string& execute_folder,
                                              std::function<void(keeper_event)> on_event) = 0;

  /// Opens a lane to the file helper of `account`, which is started on demand.
  virtual std::unique_ptr<file_lane> open_lane(const std::string& account,
                                               std::function<void(file_reply)> on_reply) = 0;
};

}  // namespace troupe::process
