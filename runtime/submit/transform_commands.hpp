#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/classad/ad.hpp"

// The syntax of a transform's commands.
namespace troupe::submit {

struct transform_command {
  enum class verb : std::uint8_t { set, set_default, evalset, evalmacro, copy, rename, erase };
  verb what = verb::set;
  /// An attribute, a macro, or a pattern without its slashes.
  std::string subject;
  bool is_pattern = false;
  /// Of `copy` and `rename`.
  std::string new_name;
  classad::expr content;
};

/// Of the line's first word.
std::optional<transform_command::verb> transform_verb(std::string_view line);

/// Takes a line whose macros have been expanded. Throws input_error with the cause alone.
transform_command parse_transform_command(std::string_view line);

/// If the pattern is found in the subject: `replacement` with \0 to \9 filled in. The options are those of
/// regexp(). Throws input_error for a faulty pattern or replacement.
std::optional<std::string> text_by_pattern(const std::string& pattern, std::string_view subject,
                                           const std::string& replacement, std::string_view options = "i");

}  // namespace troupe::submit
