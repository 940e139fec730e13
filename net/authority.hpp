#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "net/certificate.hpp"
#include "net/credentials.hpp"

namespace troupe::net {

/// The pool's own certificate authority. It touches no file, and any thread may use it.
class authority {
public:
  /// A new one, for a new pool.
  explicit authority(std::int64_t now);
  /// Throws input_error unless the two belong together.
  authority(std::string private_key, std::string certificate);

  const std::string& private_key() const { return private_key_; }
  const std::string& certificate() const { return certificate_; }

  /// A certificate that lasts for `certificate_lifetime`. Throws input_error for a key that is not P-256, or
  /// a name or host that a certificate cannot hold.
  std::string issue(const member& node, std::string_view public_key, std::int64_t now) const;

  bool has_issued(std::string_view certificate) const;

  /// A new key with its certificate, in memory alone.
  std::shared_ptr<credentials> enrol(const member& node, const wall_clock& clock = system_time) const;

private:
  std::string private_key_;
  std::string certificate_;
};

}  // namespace troupe::net
