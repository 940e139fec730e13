#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "cli/flags.hpp"

namespace CLI {
class App;
}

namespace troupe::cli {

/// The command line of one of Troupe's own commands. It stands in front of CLI11, so that only one file has
/// to compile that. `names` is as in CLI11: "-f,--fit". The variables must outlive `parse`.
class options {
public:
  /// `name` is the command as it is typed: "troupe run".
  options(std::string_view name, std::string_view description, std::string_view example);
  options(const options&) = delete;
  options& operator=(const options&) = delete;
  ~options();

  options& flag(std::string_view names, std::string_view help, bool& given);

  /// An option with a value, which `--help` calls `placeholder`.
  options& value(std::string_view names, std::string_view placeholder, std::string_view help,
                 std::string& text);
  options& value(std::string_view names, std::string_view placeholder, std::string_view help,
                 std::optional<std::int64_t>& number);
  /// The same where leaving the option out means another action, so that an empty value is refused.
  options& target(std::string_view names, std::string_view placeholder, std::string_view help,
                  std::string& text);
  /// May be repeated, with one value each time.
  options& value(std::string_view names, std::string_view placeholder, std::string_view help,
                 std::vector<std::string>& texts);

  /// One word that must be given.
  options& positional(std::string_view name, std::string_view help, std::string& word);
  /// Any number of words.
  options& positional(std::string_view name, std::string_view help, std::vector<std::string>& words);

  /// Throws help_shown after printing the help, and input_error for a line that does not fit.
  void parse(arguments words);

private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace troupe::cli
