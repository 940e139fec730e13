#pragma once

#include "runtime/process/file_messages.hpp"

namespace troupe::process {

/// Checks with this process's rights, and then creates the logs. Throws std::system_error.
void run_checks(const check_paths& request);

}  // namespace troupe::process
