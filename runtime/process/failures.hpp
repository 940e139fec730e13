#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "runtime/process/transfer.hpp"

namespace troupe::process {

/// A failure whose number is no errno, or whose text is whole already.
struct reported_failure : std::runtime_error {
  explicit reported_failure(const failure& cause) : std::runtime_error(cause.text), number(cause.number) {}
  int number;
};

/// The exception's text on one line, and its errno if it is a std::system_error.
failure to_failure(const std::exception& error);

/// Throws std::system_error. It reads "WHAT: Is a directory".
[[noreturn]] void throw_error(int number, const std::string& what);

}  // namespace troupe::process
