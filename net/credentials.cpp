#include "net/credentials.hpp"

#include <fmt/format.h>
#include <openssl/err.h>

#include <ctime>

#include "net/openssl.hpp"
#include "runtime/system/error.hpp"

namespace troupe::net {
namespace {

std::string explain_verdict(long verdict) {
  switch (verdict) {
    case X509_V_ERR_CERT_REVOKED:
      return "the other node has been revoked";
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return "the other node's certificate has expired, or this machine's clock is ahead";
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "the other node's certificate is not valid yet, so this machine's clock is behind";
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
      return "the other node belongs to another pool";
    default:
      return fmt::format("the other node's certificate is unfit: {}", X509_verify_cert_error_string(verdict));
  }
}

std::string explain_error(unsigned long error) {
  switch (ERR_GET_REASON(error)) {
    case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
      return "this node has been revoked; it must join again with a new invitation";
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
      return "by the other node's clock this node's certificate has expired; set the clocks, or join again "
             "with a new invitation";
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
      return "the other node finds this node's certificate not valid yet, so its clock is behind";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return "the other node belongs to another pool";
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
      return "the other end has no certificate, so it is no node of this pool";
    case SSL_R_UNSUPPORTED_PROTOCOL:
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
    case SSL_R_HTTP_REQUEST:
      return "the other end does not speak TLS 1.3";
    default:
      const char* reason = ERR_reason_error_string(error);
      return reason ? reason : "the connection ended";
  }
}

}  // namespace

std::int64_t system_time() {
  return std::time(nullptr);
}

credentials::credentials(std::string private_key, const std::string& certificate,
                         std::string authority_certificate, wall_clock clock)
    : private_key_(std::move(private_key)),
      authority_certificate_(std::move(authority_certificate)),
      clock_(std::move(clock)) {
  renew(certificate);
}

member credentials::self() const {
  const std::scoped_lock lock(mutex_);
  return self_;
}

std::string credentials::certificate() const {
  const std::scoped_lock lock(mutex_);
  return certificate_;
}

std::shared_ptr<SSL_CTX> credentials::link_context() const {
  const std::scoped_lock lock(mutex_);
  return link_context_;
}

std::shared_ptr<SSL_CTX> credentials::gateway_context() const {
  const std::scoped_lock lock(mutex_);
  return gateway_context_;
}

void credentials::renew(const std::string& certificate) {
  const certificate_handle parsed = parse_certificate(certificate);
  auto for_gateway = make_context(parsed.get());
  auto for_links = make_context(parsed.get());
  SSL_CTX_set_verify(for_links.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_cert_verify_callback(for_links.get(), &credentials::verify, this);

  const std::scoped_lock lock(mutex_);
  certificate_ = certificate;
  self_ = member_in(parsed.get());
  link_context_ = std::move(for_links);
  gateway_context_ = std::move(for_gateway);
}

void credentials::revoke(std::string id) {
  const std::scoped_lock lock(mutex_);
  revoked_.insert(std::move(id));
}

bool credentials::is_revoked(std::string_view id) const {
  const std::scoped_lock lock(mutex_);
  return revoked_.contains(id);
}

std::shared_ptr<SSL_CTX> credentials::make_context(X509* certificate) const {
  const key_handle key = parse_private_key(private_key_);
  const certificate_handle root = parse_certificate(authority_certificate_);
  const bool ours = X509_check_private_key(certificate, key.get()) == 1;
  const bool of_pool = X509_verify(certificate, X509_get0_pubkey(root.get())) == 1;
  ERR_clear_error();
  if (!ours) throw input_error("the node's certificate is for another key");
  if (!of_pool) throw input_error("the node's certificate is from another pool's authority");
  auto context = make_tls_context();
  require_openssl(SSL_CTX_use_certificate(context.get(), certificate) == 1 &&
                  SSL_CTX_use_PrivateKey(context.get(), key.get()) == 1 &&
                  SSL_CTX_add1_chain_cert(context.get(), root.get()) == 1 &&
                  X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), root.get()) == 1);
  return context;
}

int credentials::verify(X509_STORE_CTX* chain, void* holder) {
  const auto& own = *static_cast<const credentials*>(holder);
  X509_STORE_CTX_set_time(chain, 0, own.clock_());
  if (X509_verify_cert(chain) != 1) return 0;
  if (!own.is_revoked(member_in(X509_STORE_CTX_get0_cert(chain)).id)) return 1;
  X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REVOKED);
  return 0;
}

std::optional<member> peer_of(const SSL* session) {
  X509* certificate = SSL_get0_peer_certificate(session);
  if (!certificate || !SSL_is_init_finished(session)) return std::nullopt;
  return member_in(certificate);
}

std::string explain_failure(const SSL* session) {
  const unsigned long error = ERR_peek_error();
  ERR_clear_error();
  const long verdict = SSL_get_verify_result(session);
  return verdict == X509_V_OK ? explain_error(error) : explain_verdict(verdict);
}

}  // namespace troupe::net
