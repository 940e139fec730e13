#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "net/certificate.hpp"

namespace troupe::net {

/// The time by which certificates are judged, in seconds since 1970.
using wall_clock = std::function<std::int64_t()>;
std::int64_t system_time();

/// This node's key and certificate, its pool's authority, and the nodes that are revoked. Any thread may use
/// it. It must outlive each session made from its contexts.
class credentials {
public:
  /// All three are PEM. Throws input_error unless they belong together.
  credentials(std::string private_key, const std::string& certificate, std::string authority_certificate,
              wall_clock clock = system_time);

  member self() const;
  std::string certificate() const;
  const std::string& authority_certificate() const { return authority_certificate_; }

  /// Mutual TLS 1.3 for either end of a link. A handshake succeeds only with a node of this pool that is
  /// neither expired nor revoked. Ask anew for each SSL_new, to use the newest certificate.
  std::shared_ptr<SSL_CTX> link_context() const;
  /// For the gateway: it shows the certificate with the authority's, and asks clients for none.
  std::shared_ptr<SSL_CTX> gateway_context() const;

  /// Takes a new certificate for the same key, or throws input_error. Open sessions go on.
  void renew(const std::string& certificate);

  /// Refuses the node's handshakes from now on. Whoever holds an open session asks `is_revoked`.
  void revoke(std::string id);
  bool is_revoked(std::string_view id) const;

private:
  std::shared_ptr<SSL_CTX> make_context(X509* certificate) const;
  static int verify(X509_STORE_CTX* chain, void* holder);

  const std::string private_key_;
  const std::string authority_certificate_;
  const wall_clock clock_;

  mutable std::mutex mutex_;
  std::string certificate_;
  member self_;
  std::shared_ptr<SSL_CTX> link_context_;
  std::shared_ptr<SSL_CTX> gateway_context_;
  std::set<std::string, std::less<>> revoked_;
};

/// The node at the other end, once the handshake has succeeded.
std::optional<member> peer_of(const SSL* session);

/// Why a session has just failed, at whichever end found the fault: another pool, a clock, an expired or
/// revoked certificate. Call it at once on the same thread; it empties OpenSSL's queue of errors. In TLS 1.3,
/// the end that dialled hears of its refusal at its first read, after its handshake has succeeded.
std::string explain_failure(const SSL* session);

}  // namespace troupe::net
