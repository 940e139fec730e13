#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/config/surroundings.hpp"

// `$(NAME)`, `$(NAME:default)` and the `$FUNCTION(...)` forms, shared by the configuration and submit
// languages.
namespace troupe::config {

/// How deep macros may refer to macros.
inline constexpr int max_macro_depth = 200;
/// How much text one expansion may pass through.
inline constexpr std::size_t max_expanded_bytes = std::size_t{16} << 20;
/// How many references one expansion may follow.
inline constexpr std::size_t max_macro_references = 1'000'000;

/// Gives names their values.
class macro_source {
public:
  virtual ~macro_source() = default;

  /// The unexpanded value of `name`, which may come in any letter case. The view must stay valid until the
  /// expansion ends. Every name that an expansion depends on comes through here, so a source can record them.
  virtual std::optional<std::string_view> find(std::string_view name) = 0;

  /// The expansion has drawn a random number, so another of the same text may differ.
  virtual void note_chance() {}
};

/// Appends `text` to `out` with its macros expanded. An undefined macro is empty, `$(DOLLAR)` is a dollar
/// sign, and `$$(...)` stays for the match to fill in. Plain references allocate nothing. A fault throws
/// input_error with the cause alone: the caller knows the file and line.
///
/// The result depends only on what was asked of `names` and `outside`.
void expand_into(std::string& out, std::string_view text, macro_source& names, surroundings& outside);

std::string expand(std::string_view text, macro_source& names, surroundings& outside);

/// What to store for `name = text`: references to `name` itself take its present value, and the rest stay.
/// So do references to `alias`, which is `A` when `name` is `SCHEDD.A`.
std::string expand_self(std::string_view name, std::string_view text, macro_source& names,
                        surroundings& outside, std::string_view alias = "");

/// A value that expands to exactly `text`.
std::string as_literal(std::string_view text);

/// Counts work on a description's text towards this thread's `classad::work_allowance`, and throws
/// input_error once that is used up.
void spend_steps(std::size_t steps, std::size_t bytes);
/// The same for text that is only copied, which is much quicker. Each line that appends to a value copies it.
void spend_on_copy(std::string_view text);

}  // namespace troupe::config
