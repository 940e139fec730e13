#pragma once

#include <exception>
#include <string>

#include "runtime/process/transfer.hpp"

namespace troupe::process {

/// The exception's text on one line, and its errno if it is a std::system_error.
failure to_failure(const std::exception& error);

/// Throws std::system_error. It reads "WHAT: Is a directory".
[[noreturn]] void throw_error(int number, const std::string& what);

}  // namespace troupe::process
