#pragma once

#include <string>

#include "cli/client/client.hpp"
#include "cli/flags.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::cli {

/// The server and the pool that a command line names. Empty means the configured ones.
struct destination {
  std::string name;
  std::string pool;

  /// Reads `-name` and `-pool`, down to one letter each, so add it after the flags that share those letters.
  void add_to(flags& line);
};

/// The configured node; with no configuration, the personal one.
endpoint endpoint_of(const config::settings& settings);

/// A client of that node. Throws input_error if `wanted` names another server or pool.
client connect(const config::settings& settings, const destination& wanted = {});

}  // namespace troupe::cli
