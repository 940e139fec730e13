#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace troupe::submit {

inline constexpr std::int64_t kibibyte = 1024;
inline constexpr std::int64_t mebibyte = 1024 * kibibyte;

/// `2 GB`, `1.5g` or `512` as a count of `unit` bytes, rounded up; a bare number is already in that unit.
/// K, M, G and T are powers of 1024. Nothing for any other text, and beyond 2^62 bytes.
std::optional<std::int64_t> parse_size(std::string_view text, std::int64_t unit);

}  // namespace troupe::submit
