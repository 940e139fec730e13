#pragma once

#include <openssl/types.h>

#include <filesystem>
#include <memory>
#include <string>

namespace troupe::net {

/// A certificate that an admin has given the gateway. Clients that ask for one of its names get it. All
/// others, joining nodes among them, still get the pool's.
class site_certificate {
public:
  /// Both are PEM, and `chain` starts with the gateway's own certificate. Throws input_error.
  site_certificate(const std::filesystem::path& chain, const std::filesystem::path& key);

  /// Its first name that is no wildcard, or empty.
  std::string host() const;

  /// Makes the sessions of `usual` switch to this certificate by name. It must outlive them.
  void offer_beside(SSL_CTX* usual) const;

private:
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace troupe::net
