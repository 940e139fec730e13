#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::config {

/// All that a description can reach beyond its own text. A failure or a refusal throws input_error.
class surroundings {
public:
  virtual ~surroundings() = default;

  /// An environment variable.
  virtual std::optional<std::string> variable(std::string_view name) = 0;

  /// A file's bytes, or nothing if it does not exist.
  virtual std::optional<std::string> file(const std::string& path) = 0;

  /// Runs a command line, without a shell, and returns its standard output. It must exit with 0.
  virtual std::string command_output(const std::string& command_line) = 0;

  /// Creates or replaces a file, for `include command into FILE`.
  virtual void save_file(const std::string& path, std::string_view bytes) = 0;

  /// The folder that `$Ff()` makes a relative path start from.
  virtual std::string working_folder() = 0;

  /// Any number from 0 to `highest`.
  virtual std::uint64_t random(std::uint64_t highest) = 0;
};

/// This process's environment, files and commands. Any thread may use it.
surroundings& local_surroundings();

/// The same for a process that is in `folder` and has these `NAME=VALUE` entries.
std::unique_ptr<surroundings> surroundings_in(std::string folder, std::vector<std::string> environment);

/// This process's `NAME=VALUE` entries.
std::vector<std::string> own_environment();

/// Random numbers alone: everything else is refused by name. Any thread may use it.
surroundings& sealed_surroundings();

}  // namespace troupe::config
