#include "actors/link/frames.hpp"

#include <fmt/format.h>

#include <span>

#include <stdexcept>

#include "actors/protocol/wire.hpp"

namespace troupe::actors::link {

namespace {

constexpr std::size_t length_bytes = 4;

/// It has no place for the sender's node, which only the certificate may name.
struct envelope_header {
  std::string_view type;
  std::string_view from;
  std::string_view to;
  std::uint64_t ticket = 0;
  std::uint64_t sequence = 0;
  std::uint64_t acknowledged = 0;
  MSGPACK_DEFINE_MAP(type, from, to, ticket, sequence, acknowledged)
};

/// The result points into `bytes`. msgpack's own conversion would first build a std::map of the keys.
envelope_header read_header(std::string_view bytes) {
  const msgpack::object packed = unpack_message(bytes);
  if (packed.type != msgpack::type::MAP) throw msgpack::type_error();
  envelope_header header;
  for (const auto& [key, value] : std::span(packed.via.map.ptr, packed.via.map.size)) {
    const auto field = key.as<std::string_view>();
    if (field == "type") value.convert(header.type);
    if (field == "from") value.convert(header.from);
    if (field == "to") value.convert(header.to);
    if (field == "ticket") value.convert(header.ticket);
    if (field == "sequence") value.convert(header.sequence);
    if (field == "acknowledged") value.convert(header.acknowledged);
  }
  return header;
}

/// Appends what `fill` does, after its length.
template <class Fill>
void append_counted(std::string& bytes, const Fill& fill) {
  const std::size_t start = bytes.size();
  bytes.append(length_bytes, '\0');
  fill();
  std::size_t length = bytes.size() - start - length_bytes;
  for (std::size_t place = length_bytes; place-- > 0; length >>= 8)
    bytes[start + place] = static_cast<char>(length & 0xff);
}

std::optional<std::string_view> take_counted(std::string_view& bytes) {
  if (bytes.size() < length_bytes) return std::nullopt;
  std::size_t length = 0;
  for (const char digit : bytes.substr(0, length_bytes))
    length = length << 8 | static_cast<unsigned char>(digit);
  if (length == 0 || length > most_frame_bytes) {
    throw std::runtime_error(
        fmt::format("a frame has {} bytes, and must have from 1 to {}", length, most_frame_bytes));
  }
  if (bytes.size() - length_bytes < length) return std::nullopt;
  const std::string_view counted = bytes.substr(length_bytes, length);
  bytes.remove_prefix(length_bytes + length);
  return counted;
}

}  // namespace

void append_frame(std::string& bytes, frame_kind kind, std::string_view body) {
  append_counted(bytes, [&] { bytes.append(1, static_cast<char>(kind)).append(body); });
}

std::optional<frame> take_frame(std::string_view& bytes) {
  const auto whole = take_counted(bytes);
  if (!whole) return std::nullopt;
  return frame{static_cast<frame_kind>(whole->front()), whole->substr(1)};
}

void append_envelope(std::string& bytes, const std::string& receiver, const envelope& mail) {
  const wire_type* type = wire_type_of(mail.content);
  if (!type) throw std::runtime_error("it cannot cross nodes");
  const envelope_header header{type->name,  mail.from.name, receiver,
                               mail.ticket, mail.sequence,  mail.acknowledged};
  const std::size_t start = bytes.size();
  try {
    append_counted(bytes, [&] {
      bytes += static_cast<char>(frame_kind::envelope);
      append_counted(bytes, [&] { encode_into(bytes, header); });
      type->encode(bytes, mail.content);
    });
    if (bytes.size() - start - length_bytes > most_frame_bytes)
      throw std::runtime_error(fmt::format("it is longer than {} bytes", most_frame_bytes));
  } catch (...) {
    bytes.resize(start);
    throw;
  }
}

arrival read_envelope(std::string_view body, const std::string& node, role_set roles) {
  const auto header_bytes = take_counted(body);
  if (!header_bytes) throw std::runtime_error("its header is cut short");
  const envelope_header header = read_header(*header_bytes);
  const wire_type* type = wire_type_named(header.type);
  if (!type) throw std::runtime_error(fmt::format("this release knows no {:.80}", header.type));
  if (!type->allows(roles, header.to)) {
    throw std::runtime_error(fmt::format("its node's roles do not allow a {} to {:.80}", header.type,
                                         header.to.substr(0, header.to.find('/'))));
  }
  return {std::string(header.to),
          {type->decode(body),
           {node, std::string(header.from)},
           header.ticket,
           header.sequence,
           header.acknowledged}};
}

}  // namespace troupe::actors::link
