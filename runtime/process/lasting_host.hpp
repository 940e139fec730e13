#pragma once

#include "runtime/process/host.hpp"

namespace troupe::process {

/// A host whose keepers can go on across an exec of the node. No request or event is lost or repeated.
class lasting_host : public host {
public:
  /// `handle` is one of this host's, and is sent nothing more. `done` comes after its last event, with a
  /// number for `adopt`. From then on, destroying the handle leaves the keeper running.
  virtual void detach(keeper& handle, std::function<void(int)> done) = 0;

  /// Takes up a keeper that the host of the process before has detached. For a number that names none, the
  /// only event is `keeper_lost`. Keepers that nobody adopts are ended after `helper_idle_time`.
  virtual std::unique_ptr<keeper> adopt(int number, std::function<void(keeper_event)> on_event) = 0;

  /// Ends the helpers that are not detached, waits a few seconds at most until they have gone, and lets the
  /// others' descriptors survive an exec. Returns `host_options::inheritance` for the next process.
  virtual std::string bequeath() = 0;
};

}  // namespace troupe::process
