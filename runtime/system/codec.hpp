#pragma once

#include <msgpack.hpp>
#include <string>
#include <string_view>

// Records and messages are structs with TROUPE_FIELDS (fields.hpp), so readers skip keys that they do not
// know.
namespace troupe {

/// Appends the msgpack form of `value` to `bytes`.
template <class T>
void encode_into(std::string& bytes, const T& value) {
  struct sink {
    std::string& bytes;
    void write(const char* data, std::size_t size) { bytes.append(data, size); }
  } out{bytes};
  msgpack::pack(out, value);
}

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  encode_into(bytes, value);
  return bytes;
}

/// Throws a std::exception unless `bytes` hold a T.
template <class T>
T decode(std::string_view bytes) {
  // No honest count exceeds the input's size, so a damaged header cannot ask for all memory.
  const std::size_t most = bytes.size();
  const msgpack::unpack_limit limit(most, most, most, most, most, /*depth=*/32);
  const auto borrow = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  return msgpack::unpack(bytes.data(), bytes.size(), borrow, nullptr, limit).get().template as<T>();
}

}  // namespace troupe
