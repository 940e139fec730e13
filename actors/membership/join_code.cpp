#include "actors/membership/join_code.hpp"

#include <fmt/format.h>

#include "net/certificate.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::membership {
namespace {

constexpr std::size_t check_digits = 6;

std::string with_check_digits(const std::string& text) {
  return text + net::sha256_hex(text).substr(0, check_digits);
}

}  // namespace

std::string to_string(const join_code& code) {
  return with_check_digits(fmt::format("{}:{}-{}{}", to_lower(code.gateway.host), code.gateway.port,
                                       code.gateway.fingerprint.substr(0, join_code::digits), code.secret));
}

join_code parse_join_code(std::string_view text) {
  std::string code = to_lower(trim(text));
  if (code.size() > 1 && code.front() == code.back() && (code.front() == '"' || code.front() == '\''))
    code = code.substr(1, code.size() - 2);
  const auto colon = code.find(':');
  const auto dash = code.find('-', colon);
  const bool whole =
      dash != std::string::npos && code.size() - dash - 1 == 2 * join_code::digits + check_digits;
  const std::int64_t port = whole ? to_integer(code.substr(colon + 1, dash - colon - 1)).value_or(0) : 0;
  if (port < 1 || port > 65535 || with_check_digits(code.substr(0, code.size() - check_digits)) != code) {
    throw input_error("the code is mistyped or cut short. Paste the whole of what 'troupe invite' printed");
  }
  return {{code.substr(0, colon), static_cast<std::uint16_t>(port), code.substr(dash + 1, join_code::digits)},
          code.substr(dash + 1 + join_code::digits, join_code::digits)};
}

}  // namespace troupe::actors::membership
