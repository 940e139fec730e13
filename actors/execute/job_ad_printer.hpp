#pragma once

#include <string>
#include <vector>

#include "actors/protocol/resources.hpp"

namespace troupe::actors::execute {

/// Writes the .job.ad of job after job, and what they inherit from one cluster only once.
class job_ad_printer {
public:
  std::string long_form(const classad::ad& job);

private:
  shared_ad cluster_;
  std::vector<classad::name> own_names_;
  /// The cluster's attributes but `own_names_`. Empty until a second job comes, as on most claims none does.
  std::string inherited_text_;
};

}  // namespace troupe::actors::execute
