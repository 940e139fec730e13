#pragma once

#include <cstdint>
#include <string_view>

// What the store keeps about itself, among the records.
namespace troupe::store {

/// Keys that start with this are the store's own, and no snapshot shows them.
inline constexpr char own_key_mark = '!';

inline constexpr std::int64_t format_version = 2;
inline constexpr const char* format_key = "!format";

/// Each commit adds its own such key and erases that of the one before. Lost commits in the middle therefore
/// leave two, and lost ones at the start take the format's key with them.
inline constexpr std::string_view commit_prefix = "!commit/";

}  // namespace troupe::store
