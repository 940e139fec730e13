#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "runtime/system/codec.hpp"

// A node and its helpers exchange frames over Unix stream sockets: a header in the machine's byte order, then
// one msgpack value.
namespace troupe::process {

struct frame {
  /// The index of the message in its variant, or one of the kinds below.
  std::uint32_t kind = 0;
  /// 0 on a keeper's connection.
  std::uint64_t lane = 0;
  std::string_view body;
};

/// From a helper that gives up. The body is the cause, as plain text.
inline constexpr std::uint32_t last_words_kind = 1000;
/// To a file helper, with no body.
inline constexpr std::uint32_t close_lane_kind = 1001;
/// To a keeper, with a `peek_file`.
inline constexpr std::uint32_t peek_kind = 1002;
/// To a keeper, with a `terminal_call`.
inline constexpr std::uint32_t terminal_kind = 1003;

std::string make_frame(const frame& content);

/// Fills in the header, for which `bytes` has left room at its start.
void seal_frame(std::string& bytes, std::uint32_t kind, std::uint64_t lane);
inline constexpr std::size_t frame_header_bytes = 16;

template <class Message>
std::string encode_frame(std::size_t kind, std::uint64_t lane, const Message& message) {
  // Measured first, since growing would copy a file's chunk.
  struct {
    std::size_t bytes = frame_header_bytes;
    void write(const char* /*data*/, std::size_t size) { bytes += size; }
  } measured;
  msgpack::pack(measured, message);
  std::string bytes;
  bytes.reserve(measured.bytes);
  bytes.resize(frame_header_bytes);
  encode_into(bytes, message);
  seal_frame(bytes, static_cast<std::uint32_t>(kind), lane);
  return bytes;
}

template <class... Messages>
std::string encode_alternative(const std::variant<Messages...>& message, std::uint64_t lane = 0) {
  return std::visit([&](const auto& held) { return encode_frame(message.index(), lane, held); }, message);
}

/// Throws a std::exception unless the frame holds one of the variant's messages.
template <class Variant, std::size_t Index = 0>
Variant decode_alternative(const frame& received) {
  if constexpr (Index == std::variant_size_v<Variant>) {
    throw std::runtime_error("a message of an unknown kind arrived");
  } else {
    if (received.kind == Index) return decode<std::variant_alternative_t<Index, Variant>>(received.body);
    return decode_alternative<Variant, Index + 1>(received);
  }
}

/// Cuts what arrives on a socket into frames.
class frame_reader {
public:
  explicit frame_reader(std::size_t body_limit = UINT32_MAX) : body_limit_(body_limit) {}

  /// Reads once, without waiting. False when the peer is gone and all that it sent has been read.
  bool receive(int socket);

  /// The next whole frame, valid until the next call of either function. Throws past the limit.
  std::optional<frame> next();

  /// The start of a frame that has not all arrived, for another reader of the same socket to `resume` with.
  std::string unread() const { return bytes_.substr(taken_); }
  void resume(std::string unread) { bytes_ = std::move(unread); }

private:
  std::size_t body_limit_;
  std::string bytes_;
  std::size_t taken_ = 0;
  /// What the frame at the front still lacks.
  std::size_t missing_ = 0;
};

/// Holds frames until a socket takes them.
class frame_writer {
public:
  void add(std::string bytes);

  /// Writes what fits without waiting. What is meant for a peer that is gone is dropped.
  void flush(int socket);
  bool empty() const { return pieces_.empty(); }
  /// For another writer to the same socket to `add`.
  std::string unsent() const;

private:
  /// Small frames share a piece. A large one is its own, and so is never copied.
  std::list<std::string> pieces_;
  /// Of the first piece.
  std::size_t sent_ = 0;
};

}  // namespace troupe::process
