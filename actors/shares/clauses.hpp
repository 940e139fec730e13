#pragma once

#include <vector>

#include "runtime/classad/ad.hpp"

// Requirements taken apart, for those who tell a user which part is not met.
namespace troupe::actors::shares {

/// The clauses between the `&&`s of the ad's Requirements. One that only names another of the ad's
/// expressions, as in `Requirements = START`, is replaced by the clauses of that.
std::vector<classad::expr> requirements_of(const classad::ad& owner);

/// All that a clause reads, also through its owner's attributes. The `target` is in alphabetical order.
classad::closure read_by(const classad::expr& clause, classad::ad owner);

}  // namespace troupe::actors::shares
