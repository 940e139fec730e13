#include "net/http.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace troupe::net {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

response error_response(int status, std::string_view cause) {
  return {status, fmt::format("{{\"error\":{}}}\n", json_string(cause))};
}

}  // namespace troupe::net
