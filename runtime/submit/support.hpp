#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/classad/ad.hpp"

// What a job may ask for that Troupe does not do. Both functions look at an ad's own attributes only, at one
// lookup each: call them for a cluster's ad, for each job's differences, and for the attributes of an edit.
namespace troupe::submit {

/// A message that names what the job needs, if running without it would change the results or who has access.
std::optional<std::string> unsupported(const classad::ad& job);

/// A warning for each thing that the job asks for and can do without.
std::vector<std::string> without_effect(const classad::ad& job);

}  // namespace troupe::submit
