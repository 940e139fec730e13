#pragma once

#include <string_view>
#include <vector>

#include "actors/protocol/message.hpp"
#include "actors/protocol/role.hpp"
#include "actors/protocol/wire_values.hpp"
#include "runtime/system/codec.hpp"

// The messages that may cross nodes, and who may send them to whom.
namespace troupe::actors {

struct wire_type {
  /// Stays the same in every release.
  std::string_view name;
  /// The sender's certificate must name one of these.
  role_set senders;
  /// Actors' names, between blanks. One that ends in a slash stands for all that start so.
  std::string_view receivers;

  const void* key;
  void (*encode)(std::string& bytes, const message& content);
  /// Throws a std::exception for bytes that are no such message.
  message (*decode)(std::string_view bytes);

  bool allows(role_set sender, std::string_view receiver) const;
};

/// Null for a message that never leaves its node.
const wire_type* wire_type_of(const message& content);
const wire_type* wire_type_named(std::string_view name);
/// All of them, in no order.
std::vector<const wire_type*> wire_types();

/// Throws as `decode` does. The result points into `bytes`, and lasts until this thread's next call.
msgpack::object unpack_message(std::string_view bytes);

/// One row of a table.
template <class Content>
wire_type wire(std::string_view name, role_set senders, std::string_view receivers) {
  wire_type row{name, senders, receivers, message::key_of<Content>()};
  if constexpr (std::is_empty_v<Content>) {
    row.encode = [](std::string& bytes, const message&) { bytes += '\x80'; };  // An empty map.
    row.decode = [](std::string_view) { return message(Content{}); };
  } else {
    row.encode = [](std::string& bytes, const message& content) {
      encode_into(bytes, *content.get<Content>());
    };
    row.decode = [](std::string_view bytes) {
      // What the sender leaves out is as a blank message has it on arrival, so no ad is null.
      static const auto blank = decode<Content>(encode(Content{}));
      Content content = blank;
      unpack_message(bytes).convert(content);
      return message(std::move(content));
    };
  }
  return row;
}

/// The tables, each in the wire_*.cpp of its name.
std::vector<wire_type> claim_wire_types();
std::vector<wire_type> collector_wire_types();
std::vector<wire_type> file_wire_types();
std::vector<wire_type> match_wire_types();
std::vector<wire_type> member_wire_types();
std::vector<wire_type> network_wire_types();
std::vector<wire_type> forward_wire_types();
std::vector<wire_type> server_wire_types();

}  // namespace troupe::actors
