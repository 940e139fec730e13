#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The store's keys: a letter, then big-endian numbers, so that bytes sort as the numbers do. docs/storage.md
// describes the records under them.
namespace troupe::actors::queue::keys {

enum class kind : char {
  cluster = 'c',
  feed = 'f',
  history = 'h',
  history_index = 'i',
  job = 'j',
  receipt = 'k',
  log_offset = 'l',
  counters = 'n',
  owed_events = 'o',
  reservation = 'r',
  stage = 's',
};

/// The letter alone, and a key past all that start with it.
std::string first(kind of);
std::string end(kind of);

std::string numbered(kind of, std::uint64_t number);
std::string job(std::uint64_t serial, int proc);
std::string history_index(std::uint32_t cluster, std::uint32_t proc, std::uint64_t number);
std::string log_offset(std::string_view owner, std::string_view path);

/// The number of a `numbered` key, the serial of a job's, and the history number of an index key.
std::uint64_t leading_number(std::string_view key);
std::uint64_t trailing_number(std::string_view key);

}  // namespace troupe::actors::queue::keys
