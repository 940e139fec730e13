#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace troupe {

/// A fault in what a person gave us. `what()` is complete and fit to show to them.
class input_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;

  /// Reads "FILE, line N: CAUSE".
  input_error(std::string_view file, int line, std::string_view cause);
};

/// Throws std::system_error for the current errno. It reads "WHAT: No such file or directory".
[[noreturn]] void throw_errno(const std::string& what);

}  // namespace troupe
