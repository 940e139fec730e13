#pragma once

#include <string>
#include <vector>

#include "runtime/classad/expr.hpp"

namespace troupe::actors::queue {

/// One SYSTEM_PERIODIC_* expression, with its _REASON and _SUBCODE.
struct system_rule {
  std::string knob;
  classad::expr test;
  classad::expr reason;
  classad::expr subcode;
};

/// The periodic expressions that a site applies to every job, each list in the order of evaluation.
struct system_policy {
  std::vector<system_rule> hold;
  std::vector<system_rule> release;
  std::vector<system_rule> remove;
  std::vector<system_rule> vacate;

  bool reaches_jobs_at_rest() const { return !hold.empty() || !release.empty() || !remove.empty(); }
  bool reaches_running_jobs() const { return !hold.empty() || !remove.empty() || !vacate.empty(); }
};

}  // namespace troupe::actors::queue
