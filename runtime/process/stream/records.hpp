#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The format of a transfer stream. A chunk is whole records and then 8 bytes of checksum. A record is a kind
// (1 byte), a number (4), a length (4) and that many bytes. Integers are little-endian.
namespace troupe::process {

enum class record_kind : std::uint8_t {
  /// These three carry the mode and the name.
  folder = 1,
  file,
  /// The file that is the job's executable.
  executable,
  /// More content of the last file.
  data,
  end_of_file,
  /// These two end the stream. A failure carries the errno and the text.
  failure,
  end,
};

inline constexpr std::size_t record_header_bytes = 9;
inline constexpr std::size_t checksum_bytes = 8;

void put_integer(char* target, std::uint64_t value, std::size_t width);
std::uint64_t get_integer(std::string_view bytes);

/// Each chunk's checksum starts from the one before, so a lost or repeated chunk shows too. It guards against
/// accidents, not against forgery.
std::uint64_t extend_checksum(std::uint64_t checksum, std::string_view bytes);

/// The name in the stream of an item of `output_selection::names`; empty when a folder's contents land at
/// the top.
std::string name_in_stream(std::string_view listed, bool keep_relative_paths);

/// `name` without "." components and needless slashes.
std::string tidy_name(std::string_view name);

}  // namespace troupe::process
