#pragma once

#include <string>

namespace troupe::cli {

/// Joins a pool with `given_code`, or with JOIN_CODE if this node has never joined one. Call it before any
/// thread starts.
void join_if_invited(const std::string& given_code);

}  // namespace troupe::cli
