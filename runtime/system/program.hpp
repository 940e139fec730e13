#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace troupe {

struct program_result {
  /// Absent if it died of a signal, or was killed for taking too long.
  std::optional<int> exit_code;
  std::string output;
  std::string error;
};

/// Runs a program from the PATH, with no shell, and waits for it. Throws std::system_error if it cannot
/// start.
program_result run_program(std::vector<std::string> words, std::string_view input,
                           std::chrono::seconds limit);

}  // namespace troupe
