#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "net/http.hpp"

// How a node that has no certificate yet talks to its manager's gateway.
namespace troupe::net {

/// There was no answer. Trying again may help.
class unreachable : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct pinned_server {
  std::string host;
  std::uint16_t port = 0;
  /// The beginning of its authority's fingerprint.
  std::string fingerprint;
};

struct pinned_answer {
  int status = 0;
  std::string body;
  /// The certificate that has the fingerprint.
  std::string authority_certificate;
  /// This end's IP address.
  std::string own_address;
};

/// One request over TLS. Nothing of it is sent unless the server proves to be the manager under that
/// authority; otherwise this throws input_error. Dates are not checked, so that the manager can name a wrong
/// clock. Each step may take `patience`. SIGPIPE must be ignored.
pinned_answer send_pinned(const pinned_server& server, const request& message, std::chrono::seconds patience);

}  // namespace troupe::net
