#include "net/http.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace troupe::net {

response error_response(int status, std::string_view cause) {
  const auto quoted = nlohmann::json(cause).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return {status, fmt::format("{{\"error\":{}}}\n", quoted)};
}

}  // namespace troupe::net
