#pragma once

#include <string>
#include <vector>

#include "runtime/config/settings.hpp"

namespace troupe::config {

/// A knob of HTCondor's that a configuration sets and Troupe does not act on.
struct unsupported_knob {
  std::string name;
  location where;
  /// Complete, with the file and line.
  std::string message;
};

struct audit_report {
  /// Without these, other people would have access or jobs would give other results. A node must not start.
  std::vector<unsupported_knob> refused;
  /// These get a warning.
  std::vector<unsupported_knob> ignored;
};

/// The admin's own macros and the attributes named in STARTD_ATTRS or SUBMIT_ATTRS are in neither list.
audit_report audit(const settings& configured);

}  // namespace troupe::config
