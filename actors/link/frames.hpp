#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "actors/protocol/message.hpp"
#include "actors/protocol/network_messages.hpp"

// What two nodes say inside TLS. A frame is a length of four bytes, high byte first, and then that many
// bytes: its kind and its body.
namespace troupe::actors::link {

/// Two nodes link only if theirs are equal. New keys, messages and kinds of frame need no new version.
inline constexpr int protocol_version = 1;
inline constexpr std::size_t most_frame_bytes = std::size_t{64} << 20;

enum class frame_kind : std::uint8_t {
  hello = 1,
  goodbye,
  /// It has no body.
  heartbeat,
  /// The length of a header, the header, and the message.
  envelope,
};

/// The node with the higher id says it first. The other answers with its own, which makes this connection the
/// pair's link, or with a goodbye. So one end alone chooses among connections that race.
struct hello {
  int version = 0;
  /// Random for each start of a node.
  std::uint64_t incarnation = 0;
  /// The answer gives the new link a random number. The first hello repeats that of the last link that its
  /// sender has lost, in case the other end still believes in it.
  std::uint64_t link = 0;
  std::vector<std::string> roles;
  net::contact contact;
  /// From the end that dialled.
  link_path path;
  TROUPE_FIELDS(version, incarnation, link, roles, contact, path)
};

struct goodbye {
  /// Empty if nothing is wrong: the pair has another link.
  std::string cause;
  TROUPE_FIELDS(cause)
};

struct frame {
  frame_kind kind;
  std::string_view body;
};

void append_frame(std::string& bytes, frame_kind kind, std::string_view body = {});

/// Takes the first frame off `bytes`, if all of it is there. Throws std::runtime_error for a wrong length.
std::optional<frame> take_frame(std::string_view& bytes);

/// Throws a std::exception, and leaves `bytes` alone, for a message that is too long or not for the wire.
void append_envelope(std::string& bytes, const std::string& receiver, const envelope& mail);

struct arrival {
  std::string receiver;
  envelope mail;
};

/// Stamps the envelope with `node`. Throws a std::exception unless it is well formed and a node with these
/// `roles` may send it to its receiver.
arrival read_envelope(std::string_view body, const std::string& node, role_set roles);

}  // namespace troupe::actors::link
