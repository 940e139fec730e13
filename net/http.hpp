#pragma once

#include <map>
#include <string>

#include "runtime/system/text.hpp"

// HTTP messages as the server and the client share them.
namespace troupe::net {

using header_map = std::map<std::string, std::string, iless>;

/// Decoded names and values.
using query_map = std::map<std::string, std::string, std::less<>>;

struct request {
  std::string method = "GET";
  /// Decoded, like the query.
  std::string path;
  query_map query;
  header_map headers;
  std::string body;
};

/// The body is JSON unless a Content-Type header says otherwise.
struct response {
  int status = 200;
  std::string body;
  header_map headers;
};

/// `text` in JSON's quotes. Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

/// `{"error": cause}`.
response error_response(int status, std::string_view cause);

}  // namespace troupe::net
