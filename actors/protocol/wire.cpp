#include "actors/protocol/wire.hpp"

#include <cassert>
#include <unordered_map>

namespace troupe::actors {

namespace {

struct wire_index {
  wire_index() {
    for (const auto table : {claim_wire_types, collector_wire_types, file_wire_types, match_wire_types,
                             member_wire_types, network_wire_types, forward_wire_types, server_wire_types}) {
      for (const wire_type& type : table()) {
        const auto [entry, is_new] = by_name.emplace(type.name, type);
        assert(is_new);
        by_key.emplace(type.key, &entry->second);
      }
    }
  }

  std::unordered_map<std::string_view, wire_type> by_name;
  std::unordered_map<const void*, const wire_type*> by_key;
};

const wire_index& all_wire_types() {
  static const wire_index index;
  return index;
}

}  // namespace

bool wire_type::allows(role_set sender, std::string_view receiver) const {
  if (!senders.overlaps(sender)) return false;
  for (std::string_view rest = receivers; !rest.empty();) {
    const std::string_view pattern = rest.substr(0, rest.find(' '));
    if (pattern.ends_with('/') ? receiver.starts_with(pattern) : receiver == pattern) return true;
    rest.remove_prefix(std::min(pattern.size() + 1, rest.size()));
  }
  return false;
}

msgpack::object unpack_message(std::string_view bytes) {
  // Kept, since a large block for each small message would make malloc sort its free lists every time.
  thread_local msgpack::zone scratch;
  scratch.clear();
  const std::size_t most = bytes.size();
  const msgpack::unpack_limit limit(most, most, most, most, most, /*depth=*/32);
  const auto borrow = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  return msgpack::unpack(scratch, bytes.data(), bytes.size(), borrow, nullptr, limit);
}

const wire_type* wire_type_of(const message& content) {
  const auto found = all_wire_types().by_key.find(content.key());
  return found == all_wire_types().by_key.end() ? nullptr : found->second;
}

const wire_type* wire_type_named(std::string_view name) {
  const auto found = all_wire_types().by_name.find(name);
  return found == all_wire_types().by_name.end() ? nullptr : &found->second;
}

std::vector<const wire_type*> wire_types() {
  std::vector<const wire_type*> all;
  for (const auto& [name, type] : all_wire_types().by_name) all.push_back(&type);
  return all;
}

}  // namespace troupe::actors
