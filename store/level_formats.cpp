#include "store/level_formats.hpp"

#include <boost/crc.hpp>
#include <stdexcept>
#include <utility>

namespace troupe::store {
namespace {

using crc32c = boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true>;

constexpr std::size_t log_block_bytes = 32768;
/// A checksum of 4 bytes, a length of 2, and a `piece_kind`.
constexpr std::size_t piece_header_bytes = 7;
enum piece_kind : char { whole_piece = 1, first_piece, middle_piece, last_piece };

/// A block of a table is followed by a byte for its compression, and a checksum.
constexpr std::size_t block_trailer_bytes = 5;
constexpr std::size_t empty_block_bytes = 8;
constexpr std::size_t footer_handle_bytes = 40;
constexpr std::uint64_t table_magic = 0xdb4775248b80fb57;

std::uint32_t stored_checksum(const crc32c& sum) {
  const std::uint32_t plain = sum.checksum();
  return (plain >> 15 | plain << 17) + 0xa282ead8;
}

std::uint32_t stored_checksum(std::string_view bytes) {
  crc32c sum;
  sum.process_bytes(bytes.data(), bytes.size());
  return stored_checksum(sum);
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t left = bytes.size(); left > 0; --left)
    number = number << 8 | static_cast<unsigned char>(bytes[left - 1]);
  return number;
}

std::string fixed_bytes(std::uint64_t number, int width) {
  std::string bytes;
  for (; width > 0; --width, number >>= 8) bytes += static_cast<char>(number);
  return bytes;
}

std::string varint_bytes(std::uint64_t number) {
  std::string bytes;
  for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
  return bytes + static_cast<char>(number);
}

std::string_view take_bytes(std::string_view& rest, std::size_t count) {
  if (count > rest.size()) throw std::out_of_range("a commit is cut short");
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

std::string take_counted(std::string_view& rest) {
  std::size_t length = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const std::uint64_t byte = little_endian(take_bytes(rest, 1));
    length |= (byte & 127) << shift;
    if (byte < 128) break;
  }
  return std::string(take_bytes(rest, length));
}

bool read_level_commit(std::string_view rest, std::vector<level_change>& changes) {
  const std::size_t before = changes.size();
  try {
    std::uint64_t sequence = little_endian(take_bytes(rest, 8));
    for (std::uint64_t left = little_endian(take_bytes(rest, 4)); left > 0; --left) {
      const bool is_put = take_bytes(rest, 1).front() != 0;
      level_change& change = changes.emplace_back(level_change{take_counted(rest), sequence++, std::nullopt});
      if (is_put) change.value = take_counted(rest);
    }
    if (rest.empty()) return true;
  } catch (const std::out_of_range&) {
    // As for bytes that are left over: the pieces were not those of one commit.
  }
  changes.resize(before);
  return false;
}

/// Joins the pieces of commits.
struct log_reading {
  std::vector<level_change>& changes;
  std::optional<std::string> commit = std::nullopt;
  bool is_in_damage = false;
  int damaged_stretches = 0;

  void meet_damage() {
    commit.reset();
    if (!std::exchange(is_in_damage, true)) ++damaged_stretches;
  }

  void add(char kind, std::string_view payload) {
    if (kind == whole_piece || kind == first_piece) {
      if (commit) meet_damage();
      commit.emplace();
    }
    if (!commit) return meet_damage();
    *commit += payload;
    if (kind == first_piece || kind == middle_piece) return;
    if (!read_level_commit(*commit, changes)) return meet_damage();
    commit.reset();
    is_in_damage = false;
  }

  // It follows the lengths and never searches for a header, since users' text may look like one.
  void read_block(std::string_view rest) {
    while (rest.size() >= piece_header_bytes) {
      const std::size_t length = little_endian(rest.substr(4, 2));
      if (length > rest.size() - piece_header_bytes || rest[6] == 0) return meet_damage();
      const std::string_view piece = take_bytes(rest, piece_header_bytes + length);
      if (little_endian(piece.substr(0, 4)) == stored_checksum(piece.substr(6))) {
        add(piece[6], piece.substr(piece_header_bytes));
      } else {
        meet_damage();
      }
      if (rest.find_first_not_of('\0') == std::string_view::npos) return;
    }
  }
};

/// Of the block at the start of `rest`, which ends where a checksum of all before it stands.
std::optional<std::size_t> length_of_block(std::string_view rest) {
  crc32c sum;
  for (std::size_t length = 0; length + block_trailer_bytes <= rest.size(); ++length) {
    sum.process_byte(static_cast<unsigned char>(rest[length]));
    if (stored_checksum(sum) == little_endian(rest.substr(length + 1, 4))) return length;
  }
  return std::nullopt;
}

}  // namespace

int read_level_log(std::string_view log, std::vector<level_change>& changes) {
  log_reading reading{changes};
  const std::size_t before_padding = log.find_last_not_of('\0') + 1;
  for (std::size_t at = 0; at < before_padding; at += log_block_bytes)
    reading.read_block(log.substr(at, log_block_bytes));
  if (reading.commit) reading.meet_damage();
  return reading.damaged_stretches;
}

std::optional<level_change> read_level_row(std::string_view key, std::string_view value) {
  if (key.size() < 8) return std::nullopt;
  const std::uint64_t tag = little_endian(key.substr(key.size() - 8));
  return level_change{std::string(key.substr(0, key.size() - 8)), tag >> 8,
                      (tag & 255) != 0 ? std::optional<std::string>(value) : std::nullopt};
}

std::string reindex_level_table(std::string_view table) {
  std::string index;
  std::size_t end = 0;
  // An empty block stands between the data and the old index.
  for (auto length = length_of_block(table); length > empty_block_bytes;
       length = length_of_block(table.substr(end))) {
    // The keys of an index serve only to seek, so they stay empty.
    const std::string handle = varint_bytes(end) + varint_bytes(*length);
    index += fixed_bytes(0, 2) + varint_bytes(handle.size()) + handle;
    end += *length + block_trailer_bytes;
  }
  index += fixed_bytes(0, 4) + fixed_bytes(1, 4);  // One restart point, at its start.
  std::string handles = fixed_bytes(0, 2) + varint_bytes(end) + varint_bytes(index.size());
  handles.resize(footer_handle_bytes);
  index += '\0';  // Not compressed.
  return std::string(table.substr(0, end)) + index + fixed_bytes(stored_checksum(index), 4) + handles +
         fixed_bytes(table_magic, 8);
}

}  // namespace troupe::store
