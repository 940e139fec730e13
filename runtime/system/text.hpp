#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Letter case here is ASCII's, as in HTCondor's languages, whatever the locale.
namespace troupe {

constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// Equality and prefixes in any letter case.
bool iequals(std::string_view a, std::string_view b);
bool istarts_with(std::string_view text, std::string_view prefix);

/// Orders map keys in any letter case.
struct iless {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const;
};

std::string_view trim(std::string_view text);

/// The trimmed, non-empty items between any of the `separators`.
std::vector<std::string> split_list(std::string_view text, std::string_view separators = ", \t\r\n");

/// The whole of `text` as a decimal integer.
std::optional<std::int64_t> to_integer(std::string_view text);

/// The candidate that `word` most likely misspells, if any is close enough.
std::optional<std::string_view> nearest_name(std::string_view word,
                                             std::span<const std::string_view> candidates);

/// `text` with each control character replaced by a space, so that it stays one line of a log or table.
std::string one_line(std::string_view text);

}  // namespace troupe
