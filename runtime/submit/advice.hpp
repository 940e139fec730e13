#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "runtime/submit/macro_table.hpp"

// What to tell someone whose description may not say what they meant.
namespace troupe::submit {

/// Warnings in order, none of them twice.
class warning_list {
public:
  /// Beyond this many, the rest are only counted.
  static constexpr std::size_t most = 50;

  void add(const std::string& text) { add_once(text, text); }
  /// Only the first text for each `subject` is kept.
  void add_once(const std::string& subject, const std::string& text);

  std::vector<std::string> take();

private:
  std::vector<std::string> texts_;
  std::unordered_set<std::string> subjects_;
};

/// `text` as one line of a message, cut short if it is long.
std::string excerpt(std::string_view text);

/// What a word processor or another language's habits left in `text`, if anything.
std::optional<std::string_view> hint_for(std::string_view text);

/// `cause`, and after it any hint for `text`.
std::string with_hint(std::string_view cause, std::string_view text);

bool has_typographic_quote(std::string_view text);

/// Whether a `#` follows a blank, outside double quotes.
bool has_trailing_comment(std::string_view text);

/// Warns of macros that were set but never used, and used but never set, with the name that each most likely
/// misspells. `source` is the description's text, where even a branch that was not taken counts as a use.
/// Unless `all_unused`, an unused macro gets a warning only if it resembles a command.
void warn_of_typos(const macro_table& macros, std::string_view source, bool all_unused,
                   warning_list& warnings);

}  // namespace troupe::submit
