#pragma once

#include <functional>
#include <string>

#include "cli/client/client.hpp"
#include "cli/flags.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::cli {

/// The server and the pool that a command line names. Empty means the configured ones.
struct destination {
  std::string name;
  std::string pool;
  /// Every server of the pool.
  bool global = false;
  /// The mirror's database, in place of the servers.
  bool mirror = false;

  /// Reads `-name` and `-pool`, down to one letter each, so add it after the flags that share those letters.
  void add_to(flags& line);
  /// Reads `-global` too, down to `-g`.
  void add_with_global_to(flags& line);
  void add_mirror_to(flags& line);
};

/// The configured node; with no configuration, the personal one.
endpoint endpoint_of(const config::settings& settings);

/// A client of that node, or of the gateway of `troupe login`, that uses the server which `wanted` names.
/// Throws input_error if the pool has no such server, or is not the one named.
client connect(const config::settings& settings, const destination& wanted = {});

/// Calls `use` for each server of the pool, with a client that sees only that server's jobs. A server for
/// which it throws input_error is named on standard error. Returns whether none was.
bool for_each_server(client& gateway, const std::function<void(client&)>& use);

}  // namespace troupe::cli
