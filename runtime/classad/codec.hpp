#pragma once

#include <msgpack.hpp>
#include <string>

#include "runtime/classad/ad.hpp"

// Lets records and messages hold names, expressions and ads. An ad is a map of its own attributes; its parent
// is not stored. Undefined, booleans, integers, reals and strings are msgpack's own; any other expression is
// a `bin` that holds its text in the new syntax.
namespace troupe::classad {

void append_msgpack(std::string& bytes, const expr& packed);
void append_msgpack(std::string& bytes, const ad& packed);

/// These throw msgpack::type_error or input_error for what the above did not write.
expr expr_from_msgpack(const msgpack::object& packed);
ad ad_from_msgpack(const msgpack::object& packed);

template <class Packed>
struct msgpack_writer {
  template <class Stream>
  msgpack::packer<Stream>& operator()(msgpack::packer<Stream>& out, const Packed& packed) const {
    thread_local std::string bytes;
    bytes.clear();
    append_msgpack(bytes, packed);
    // A "body" is the packer's way to pass bytes through as they are.
    return out.pack_bin_body(bytes.data(), static_cast<std::uint32_t>(bytes.size()));
  }
};

}  // namespace troupe::classad

namespace msgpack {
MSGPACK_API_VERSION_NAMESPACE(MSGPACK_DEFAULT_API_NS) {
  namespace adaptor {

  template <>
  struct pack<troupe::classad::expr> : troupe::classad::msgpack_writer<troupe::classad::expr> {};

  template <>
  struct pack<troupe::classad::ad> : troupe::classad::msgpack_writer<troupe::classad::ad> {};

  template <>
  struct pack<troupe::classad::name> {
    template <class Stream>
    packer<Stream>& operator()(packer<Stream>& out, const troupe::classad::name& packed) const {
      return out.pack(packed.text());
    }
  };

  template <>
  struct convert<troupe::classad::expr> {
    const msgpack::object& operator()(const msgpack::object& packed, troupe::classad::expr& result) const {
      result = troupe::classad::expr_from_msgpack(packed);
      return packed;
    }
  };

  template <>
  struct convert<troupe::classad::ad> {
    const msgpack::object& operator()(const msgpack::object& packed, troupe::classad::ad& result) const {
      result = troupe::classad::ad_from_msgpack(packed);
      return packed;
    }
  };

  template <>
  struct convert<troupe::classad::name> {
    const msgpack::object& operator()(const msgpack::object& packed, troupe::classad::name& result) const {
      result = packed.as<std::string_view>();
      return packed;
    }
  };

  }  // namespace adaptor
}
}  // namespace msgpack
