#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/process/transfer.hpp"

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
  /// Stands for a file whose content a later stream brings if it is wanted. It carries the mode, and the size
  /// (8 bytes), the version, a NUL and the name.
  offer,
  /// Stands for a file to fetch. It carries the mode, and the URL, a NUL and the name.
  url,
  /// The files that follow are from the job's checkpoint.
  restored,
};

/// In the number of an offer or a URL, beside the mode: this is the job's executable.
inline constexpr std::uint32_t executable_flag = 1U << 16;
/// The number of an `end_of_file` whose file was offered before, and has not changed since.
inline constexpr std::uint32_t as_offered_flag = 1;

/// A smaller file is sent and not offered, because asking for it would cost more.
inline constexpr std::int64_t smallest_offer_bytes = std::int64_t{64} << 10;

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

/// The URL to which the keeper sends the output with that name in the stream; empty if it stays there.
std::string upload_url(const output_selection& selection, const std::string& name);

/// `name` without "." components and needless slashes.
std::string tidy_name(std::string_view name);

}  // namespace troupe::process
