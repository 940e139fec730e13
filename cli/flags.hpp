#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace troupe::cli {

/// Thrown once the help or the version has been printed; `main` then exits with 0.
struct help_shown {};

/// The flag being read, from which its handler takes the values that follow it.
class flag_reader {
public:
  flag_reader(std::string_view flag, std::string_view modifiers, arguments& rest)
      : flag_(flag), modifiers_(modifiers), rest_(rest) {}

  /// What follows a colon, as the `jr` of `-af:jr`.
  std::string_view modifiers() const { return modifiers_; }

  /// The next word, which must exist.
  std::string value();
  std::int64_t integer();

  /// The next word, unless it is a flag.
  std::optional<std::string> optional_value();

private:
  std::string_view flag_;
  std::string_view modifiers_;
  arguments& rest_;
};

/// Reads a command line the way HTCondor's tools do, which CLI11 cannot: a flag has one or two dashes, may be
/// cut short, and may carry `:modifiers`.
class flags {
public:
  using handler = std::function<void(flag_reader&)>;
  using operand_handler = std::function<void(const std::string& word, arguments& rest)>;

  /// The three parts of `--help` around the list of flags.
  flags(std::string_view usage, std::string_view description, std::string_view example);

  /// `spec` is the name, with a `|` after its shortest form, and then its values: "const|raint EXPR".
  /// A name without `|` must be given whole. The first flag that fits wins. An empty `help` hides the flag.
  flags& on(std::string_view spec, std::string_view help, handler handle);
  flags& on(std::string_view spec, std::string_view help, bool& given);
  flags& on(std::string_view spec, std::string_view help, std::string& value);

  /// A flag of HTCondor's that changes nothing here. It is read, with its values, and gets a warning.
  flags& ignore(std::string_view spec);

  /// A flag of HTCondor's whose loss would change the result. It is an error that names the flag.
  flags& refuse(std::string_view spec, std::string_view reason);

  /// For a line whose order matters: `handle` gets each word that is no flag, in place of `parse`'s result,
  /// and may take the words after it.
  flags& on_operand(operand_handler handle);

  /// Reads `-version` and `-debug`, which all of HTCondor's tools have. Add it last.
  flags& with_common_flags();

  /// Runs the handlers and returns the other words. A word that starts with a dash but names no flag is an
  /// error, unless `is_operand` accepts it.
  std::vector<std::string> parse(arguments words, bool (*is_operand)(std::string_view) = nullptr) const;

private:
  struct flag {
    std::string name;
    std::size_t shortest;
    std::string values;
    std::string help;
    handler handle;
  };

  const flag* find(std::string_view name) const;
  [[noreturn]] void show_help() const;
  [[noreturn]] void refuse_unknown(std::string_view word, std::string_view name) const;

  std::string usage_;
  std::string description_;
  std::string example_;
  std::vector<flag> flags_;
  operand_handler handle_operand_;
};

}  // namespace troupe::cli
