#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// How an ad holds a command line or an environment in one string.
namespace troupe::classad {

inline constexpr std::string_view word_breaks = " \t\r\n";

/// Of Arguments and Environment: blanks part words, single quotes group, and '' inside them is one quote.
/// Throws input_error if a quote is never closed.
std::vector<std::string> split_words(std::string_view text);

/// The reverse of `split_words`.
std::string join_words(std::span<const std::string> words);

/// Of the older Env, which has no quoting.
std::vector<std::string> split_old_environment(std::string_view text, char delimiter = ';');

}  // namespace troupe::classad
