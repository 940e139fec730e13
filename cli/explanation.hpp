#pragma once

#include <string>
#include <vector>

#include "cli/client/client.hpp"

// Why jobs wait, for `why`, `q -analyze` and `run`.
namespace troupe::cli {

struct explanation {
  /// "C.P"
  std::string job;
  /// "idle", "running", "removed", "completed" or "held".
  std::string state;
  std::string summary;
  std::vector<std::string> evidence;
  std::string remedy;
  bool stuck = false;

  /// Whole lines. `alike` counts other jobs of which the same is true.
  std::string text(std::int64_t alike = 0) const;
};

/// `id` is "C.P", in the queue or in history.
explanation ask_why(client& gateway, const std::string& id);

/// Prints an explanation for each kind of job that the query finds in the queue, and says whether there was
/// any.
bool explain_queue(client& gateway, job_query query);

/// The strings in the array under `key` of a reply.
std::vector<std::string> texts_of(const classad::ad& reply, const classad::name& key);

}  // namespace troupe::cli
