#pragma once

// Boost.Beast, which takes a minute to compile. In the product, only server.cpp and client.cpp include this.

#include <sys/socket.h>

#include <functional>
#include <utility>  // Asio 1.74 uses std::exchange without including this.

#define BOOST_BEAST_USE_STD_STRING_VIEW
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "net/http.hpp"
#include "runtime/system/file.hpp"

namespace troupe::net {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::beast::error_code;
using boost::beast::flat_buffer;

/// The one socket type, for Unix and TCP alike.
using stream = asio::basic_stream_socket<asio::generic::stream_protocol, asio::io_context::executor_type>;
template <class Stream>
using websocket_over = boost::beast::websocket::stream<Stream, /*deflateSupported=*/false>;

/// Beast compiles each operation anew for each type of handler, so there are only these two.
using on_done = std::function<void(error_code)>;
using on_bytes = std::function<void(error_code, std::size_t)>;

inline constexpr std::size_t read_chunk_bytes = 64 << 10;

inline stream adopt_socket(asio::io_context& io, descriptor socket, int family) {
  stream adopted(io.get_executor(), asio::generic::stream_protocol(family, 0), socket.get());
  socket.release();
  return adopted;
}

/// Joins the values of a repeated name with commas, as HTTP defines.
inline header_map to_header_map(const http::fields& fields) {
  header_map headers;
  for (const auto& field : fields) {
    std::string& value = headers[std::string(field.name_string())];
    value.append(value.empty() ? "" : ", ").append(field.value());
  }
  return headers;
}

}  // namespace troupe::net
