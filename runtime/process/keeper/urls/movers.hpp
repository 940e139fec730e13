#pragma once

#include "runtime/process/keeper/urls/url_transfer.hpp"

// The ways in which the process of a `url_transfer` moves files. They block, and throw the cause of a
// failure.
namespace troupe::process {

/// GET, or PUT, for http and https.
void move_over_web(const url_batch& batch, const url_file& file);

/// The failure of one of a plugin's files.
struct plugin_verdict {
  std::size_t file = 0;
  /// Its number is the plugin's exit status, or ETIME.
  failure failed;
};
plugin_verdict move_by_plugin(const url_batch& batch, const transfer_plugin& plugin,
                              const std::vector<url_file>& files);

}  // namespace troupe::process
