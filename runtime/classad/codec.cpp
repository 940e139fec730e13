#include "runtime/classad/codec.hpp"

#include <bit>

#include "runtime/classad/internal/parser.hpp"

namespace troupe::classad {

namespace {

struct byte_sink {
  std::string& bytes;
  void write(const char* data, std::size_t size) { bytes.append(data, size); }
};

/// msgpack-c writes a whole double as an integer, which would turn 2.0 into 2.
void append_float64(std::string& bytes, double real) {
  bytes += '\xCB';
  const auto bits = std::bit_cast<std::uint64_t>(real);
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(bits >> shift);
}

}  // namespace

void append_msgpack(std::string& bytes, const expr& packed) {
  byte_sink sink{bytes};
  msgpack::packer<byte_sink> out(sink);
  const value* literal = packed.literal();
  switch (literal != nullptr ? literal->type() : internals::tree_type) {
    case value_type::undefined:
      out.pack_nil();
      break;
    case value_type::boolean:
      out.pack(literal->is_true());
      break;
    case value_type::integer:
      out.pack(*literal->as_integer());
      break;
    case value_type::real:
      append_float64(bytes, *literal->as_real());
      break;
    case value_type::string:
      out.pack(literal->text());
      break;
    default:
      const auto text = to_string(packed);
      out.pack_bin(static_cast<std::uint32_t>(text.size()));
      bytes += text;
  }
}

void append_msgpack(std::string& bytes, const ad& packed) {
  byte_sink sink{bytes};
  msgpack::packer<byte_sink> out(sink);
  out.pack_map(static_cast<std::uint32_t>(packed.size()));
  for (const auto& each : packed) {
    out.pack(each.name.text());
    append_msgpack(bytes, each.expr);
  }
}

expr expr_from_msgpack(const msgpack::object& packed) {
  switch (packed.type) {
    case msgpack::type::NIL:
      return {};
    case msgpack::type::BOOLEAN:
      return packed.via.boolean;
    case msgpack::type::POSITIVE_INTEGER:
    case msgpack::type::NEGATIVE_INTEGER:
      return packed.as<std::int64_t>();
    case msgpack::type::FLOAT32:
    case msgpack::type::FLOAT64:
      return packed.via.f64;
    case msgpack::type::STR:
      return packed.as<std::string_view>();
    case msgpack::type::BIN:
      return parse_exact(packed.as<std::string_view>());
    default:
      throw msgpack::type_error();
  }
}

ad ad_from_msgpack(const msgpack::object& packed) {
  if (packed.type != msgpack::type::MAP) throw msgpack::type_error();
  std::vector<attribute> attributes;
  attributes.reserve(packed.via.map.size);
  for (const auto& each : std::span(packed.via.map.ptr, packed.via.map.size)) {
    attributes.push_back({each.key.as<std::string_view>(), expr_from_msgpack(each.val)});
  }
  return ad(std::move(attributes));
}

}  // namespace troupe::classad
