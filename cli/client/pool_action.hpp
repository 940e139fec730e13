#pragma once

#include <string>
#include <vector>

#include "cli/client/destination.hpp"

namespace troupe::cli {

struct pool_action {
  /// One for each selector, summed over the servers.
  std::vector<action_result> results;
  /// Whole lines, of servers that are missing and jobs that are moving. With any, the command has failed.
  std::string troubles;
  /// A job that was not matched may still exist.
  bool lacks_servers = false;
  /// No id was named, and there is no job at all where it was done.
  bool queues_are_empty = false;
};

/// Carries the action out at the servers that `where` selects. Jobs named by id are changed wherever they
/// are.
pool_action act_in_pool(const config::settings& settings, const destination& where, const job_action& action);

}  // namespace troupe::cli
