#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "actors/shares/snapshot.hpp"

namespace troupe::actors::shares {

struct explanation {
  /// One sentence.
  std::string summary;
  /// Lines, some of them indented under the one before.
  std::vector<std::string> evidence;
  /// What would let the job start. Empty if it needs nothing.
  std::string remedy;
  /// Whether it will wait for ever unless the job, the machines or the configuration change.
  bool stuck = false;
};

/// Why an idle job of `submitter` waits, by the cycle's own matching and ledger. `job` is its whole ad or its
/// request's. The snapshot need not list the job, nor its submitter.
explanation explain(const policy& rules, const snapshot& pool, std::string_view submitter,
                    const classad::ad& job);

}  // namespace troupe::actors::shares
