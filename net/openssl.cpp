#include "net/openssl.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <functional>

#include "runtime/system/error.hpp"

namespace troupe::net {
namespace {

using bio_handle = std::unique_ptr<BIO, freed_by<BIO_free>>;

template <class Object>
Object* read_pem(std::string_view pem, Object* (*read)(BIO*, Object**, pem_password_cb*, void*),
                 std::string_view what) {
  const bio_handle source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  // Without this, OpenSSL would ask the terminal for the password of encrypted text.
  const auto no_password = [](char*, int, int, void*) { return -1; };
  Object* object = source ? read(source.get(), nullptr, no_password, nullptr) : nullptr;
  ERR_clear_error();
  if (!object) throw input_error(fmt::format("the {} is damaged", what));
  return object;
}

std::string write_pem(const std::function<int(BIO*)>& write) {
  const bio_handle sink(BIO_new(BIO_s_mem()));
  require_openssl(sink && write(sink.get()) == 1);
  char* text = nullptr;
  const auto size = BIO_get_mem_data(sink.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

}  // namespace

void require_openssl(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  throw std::runtime_error(fmt::format("OpenSSL failed: {}", reason ? reason : "no reason given"));
}

key_handle parse_private_key(std::string_view pem) {
  return key_handle(read_pem(pem, PEM_read_bio_PrivateKey, "private key"));
}

key_handle parse_public_key(std::string_view pem) {
  return key_handle(read_pem(pem, PEM_read_bio_PUBKEY, "public key"));
}

certificate_handle parse_certificate(std::string_view pem) {
  return certificate_handle(read_pem(pem, PEM_read_bio_X509, "certificate"));
}

std::string private_pem(const EVP_PKEY* key) {
  return write_pem(
      [&](BIO* sink) { return PEM_write_bio_PrivateKey(sink, key, nullptr, nullptr, 0, nullptr, nullptr); });
}

std::string public_pem(const EVP_PKEY* key) {
  return write_pem([&](BIO* sink) { return PEM_write_bio_PUBKEY(sink, key); });
}

std::string certificate_pem(const X509* certificate) {
  return write_pem([&](BIO* sink) { return PEM_write_bio_X509(sink, certificate); });
}

std::shared_ptr<SSL_CTX> make_tls_context() {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  require_openssl(context && SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION) == 1);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

}  // namespace troupe::net
