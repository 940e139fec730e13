#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The layout of LevelDB's logs and tables, as far as a salvage needs it. LevelDB's own repair is of no use
// for that: it does not tell its caller what it dropped.
namespace troupe::store {

/// One put or erasure. Of those for a key, the one with the highest `sequence` counts.
struct level_change {
  std::string key;
  std::uint64_t sequence = 0;
  std::optional<std::string> value;
};

/// Appends the changes of every commit in a log that is whole. Returns how many stretches were damaged.
int read_level_log(std::string_view log, std::vector<level_change>& changes);

/// From a row of a table. Nothing if its key is too short for one.
std::optional<level_change> read_level_row(std::string_view key, std::string_view value);

/// A table whose index or footer is lost, cut back to the blocks before the first damage and with a new
/// index.
std::string reindex_level_table(std::string_view table);

}  // namespace troupe::store
