#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/system/job_id.hpp"

// The store's keys: a letter, then big-endian numbers, so that bytes sort as the numbers do. docs/storage.md
// describes the records under them.
namespace troupe::actors::queue::keys {

enum class kind : char {
  verdicts = 'a',
  cluster = 'c',
  departure = 'd',
  notice = 'e',
  feed = 'f',
  cluster_history = 'g',
  history = 'h',
  history_index = 'i',
  job = 'j',
  receipt = 'k',
  log_offset = 'l',
  shared_cluster = 'm',
  counters = 'n',
  owed_events = 'o',
  command = 'p',
  command_place = 'q',
  reservation = 'r',
  stage = 's',
  owner_history = 'u',
  lent_job = 'v',
  workflow = 'w',
  vacated = 'x',
};

/// The letter alone, and a key past all that start with it.
std::string first(kind of);
std::string end(kind of);

std::string numbered(kind of, std::uint64_t number);
std::string job(std::uint64_t serial, int proc);
std::string history_index(job_id id, std::uint64_t number);
std::string lent_job(job_id id);
std::string shared_cluster(int id);
std::string log_offset(std::string_view owner, std::string_view path);
std::pair<std::string_view, std::string_view> owner_and_path(std::string_view log_key);

/// What the keys of an index of history start with. Each is `extended` with a history number.
std::string cluster_history(int id);
std::string owner_history(std::string_view owner);
std::string extended(std::string prefix, std::uint64_t number);

/// The number of a `numbered` key, the serial of a job's, and the history number of an index key.
std::uint64_t leading_number(std::string_view key);
std::uint64_t trailing_number(std::string_view key);

}  // namespace troupe::actors::queue::keys
