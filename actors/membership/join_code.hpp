#pragma once

#include <string>
#include <string_view>

#include "net/pinned_client.hpp"

namespace troupe::actors::membership {

/// All that a new node needs to find its manager, to trust it, and to be trusted.
struct join_code {
  /// Hexadecimal digits of the secret, and of the authority's fingerprint.
  static constexpr std::size_t digits = 32;

  net::pinned_server gateway;
  std::string secret;
};

/// `HOST:PORT-DIGITS`, which a shell and a configuration take without quotes. The last digits check the rest.
std::string to_string(const join_code& code);

/// Throws input_error, whose text never repeats the code.
join_code parse_join_code(std::string_view text);

}  // namespace troupe::actors::membership
