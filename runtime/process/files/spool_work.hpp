#pragma once

#include <string>

#include "runtime/process/file_messages.hpp"

namespace troupe::process {

/// Does a request of spool_messages.hpp, blocking, and returns its encoded answer. Throws std::system_error.
std::string run_spool_errand(const spool_errand& errand);

}  // namespace troupe::process
