#pragma once

#include <string>

#include "runtime/classad/ad.hpp"

// `$$(Attr)`, `$$(Attr:default)` and `$$([expression])`, which a job's strings keep until it has a machine.
namespace troupe::submit {

/// Whether any of the ad's own attributes holds `$$(`. Ask once for a cluster's ad, and then for each job's
/// differences, where it costs a search of their few strings.
bool has_match_macros(const classad::ad& job);

struct match_expansion {
  /// Each attribute that held a macro, filled in, and `MATCH_Attr` for each of the machine's that was read.
  /// Lay it over the job for this run only: the next machine may give other values.
  classad::ad changes;
  /// Empty, or a HoldReason that names the macro without a value.
  std::string problem;
};

/// Covers the job's own and inherited attributes. `$$(CondorScratchDir)` stays, for `environment_of`.
match_expansion expand_match_macros(const classad::ad& job, const classad::ad& machine,
                                    classad::moment now = {});

}  // namespace troupe::submit
