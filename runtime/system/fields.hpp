#pragma once

#include <msgpack.hpp>
#include <type_traits>

/// Makes a struct a msgpack map of these members. Unlike MSGPACK_DEFINE_MAP, it costs compile time, and needs
/// the members' adaptors, only in a file that really encodes the struct.
#define TROUPE_FIELDS(...)                                                                      \
  template <class Packer>                                                                       \
  void msgpack_pack(Packer& packer) const {                                                     \
    msgpack::type::make_define_map MSGPACK_DEFINE_MAP_IMPL(__VA_ARGS__).msgpack_pack(packer);   \
  }                                                                                             \
  template <class Object = msgpack::object>                                                     \
  void msgpack_unpack(const std::type_identity_t<Object>& packed) {                             \
    msgpack::type::make_define_map MSGPACK_DEFINE_MAP_IMPL(__VA_ARGS__).msgpack_unpack(packed); \
  }
