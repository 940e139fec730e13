#pragma once

// Owning handles for OpenSSL's objects, and their PEM forms. Only net/ includes this.

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>
#include <string_view>

namespace troupe::net {

template <auto Free>
struct freed_by {
  void operator()(auto* object) const { Free(object); }
};

using key_handle = std::unique_ptr<EVP_PKEY, freed_by<EVP_PKEY_free>>;
using certificate_handle = std::unique_ptr<X509, freed_by<X509_free>>;
using session_handle = std::unique_ptr<SSL, freed_by<SSL_free>>;

/// For calls that fail only for want of memory. Throws std::runtime_error with OpenSSL's reason.
void require_openssl(bool succeeded);

/// These throw input_error.
key_handle parse_private_key(std::string_view pem);
key_handle parse_public_key(std::string_view pem);
certificate_handle parse_certificate(std::string_view pem);

std::string private_pem(const EVP_PKEY* key);
std::string public_pem(const EVP_PKEY* key);
std::string certificate_pem(const X509* certificate);

/// TLS 1.3 alone, without resumed sessions, so that each connection checks its certificates anew.
std::shared_ptr<SSL_CTX> make_tls_context();

}  // namespace troupe::net
