#include "cli/client/reply.hpp"

#include <fmt/format.h>

#include "runtime/classad/json.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli {

std::string cause_of(const net::response& answer) {
  std::string bare_status = fmt::format("the node answered with status {}", answer.status);
  try {
    return classad::parse_json_ad(answer.body).string("error").value_or(bare_status);
  } catch (const input_error&) {
    return bare_status;
  }
}

classad::ad body_of(const net::response& answer) {
  if (answer.status / 100 != 2) throw input_error(cause_of(answer));
  return classad::parse_json_ad(answer.body);
}

std::int64_t required_integer(const classad::ad& object, const classad::name& key) {
  if (const auto number = object.integer(key)) return *number;
  refuse_reply(key.text());
}

std::string required_string(const classad::ad& object, const classad::name& key) {
  if (auto text = object.string(key)) return std::move(*text);
  refuse_reply(key.text());
}

void refuse_reply(std::string_view missing) {
  throw input_error(
      fmt::format("the node's answer lacks {}. Does it run another version of Troupe?", missing));
}

}  // namespace troupe::cli
