#pragma once

#include <openssl/types.h>

#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// Keys and certificates travel and rest as PEM text, and times are seconds since 1970. Text that is not
// what it should be throws input_error.
namespace troupe::net {

/// MASTER, SCHEDD, STARTD, COLLECTOR and NEGOTIATOR, as in DAEMON_LIST, and `manager_role`.
using role_set = std::set<std::string, std::less<>>;

/// Marks the node that holds the pool's authority. No invitation gives it.
inline constexpr const char* manager_role = "REGISTRY";

inline constexpr std::chrono::seconds certificate_lifetime = std::chrono::days(90);
/// A certificate is valid from this long before it was made.
inline constexpr std::chrono::seconds clock_tolerance = std::chrono::hours(1);

/// What a certificate says of its node.
struct member {
  std::string id;
  /// For people; several nodes may share one.
  std::string name;
  role_set roles;
  /// The names and IP addresses under which HTTPS clients may reach its gateway.
  std::vector<std::string> hosts = {};
  /// Set by the authority.
  std::int64_t expires = 0;
};

/// Whether `text` has the form of a host's name or an IPv4 address.
bool is_host(std::string_view text);

/// A new P-256 key.
std::string make_private_key();
/// The same key always gives the same text.
std::string public_key_of(std::string_view private_key);
std::string public_key_in(std::string_view certificate);

/// These read, and verify nothing.
member member_in(std::string_view certificate);
member member_in(X509* certificate);

/// The SHA-256 of a certificate, in hexadecimal.
std::string fingerprint_of(std::string_view certificate);
std::string fingerprint_of(X509* certificate);

std::string sha256_hex(std::string_view bytes);
/// Twice as many hexadecimal digits, fit for secrets.
std::string random_hex(std::size_t bytes);

}  // namespace troupe::net
