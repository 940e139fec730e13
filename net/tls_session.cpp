#include "net/tls_session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <stdexcept>

namespace troupe::net {

tls_session::tls_session(const credentials& own, side which)
    : ssl_(SSL_new(own.link_context().get()), &SSL_free) {
  if (!ssl_) throw std::bad_alloc();
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_mode(ssl_.get(), SSL_MODE_RELEASE_BUFFERS);  // Most links are idle.
  if (which == side::answering) {
    SSL_set_accept_state(ssl_.get());
  } else {
    SSL_set_connect_state(ssl_.get());
    SSL_do_handshake(ssl_.get());
  }
}

void tls_session::decrypt(std::string_view wire, std::string& plain) {
  ERR_clear_error();
  std::size_t count = 0;
  BIO_write_ex(SSL_get_rbio(ssl_.get()), wire.data(), wire.size(), &count);
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  while (SSL_read_ex(ssl_.get(), record.data(), record.size(), &count) == 1)
    plain.append(record.data(), count);
  if (SSL_get_error(ssl_.get(), 0) != SSL_ERROR_WANT_READ)
    throw std::runtime_error(explain_failure(ssl_.get()));
}

void tls_session::encrypt(std::string_view plain) {
  ERR_clear_error();
  std::size_t count = 0;
  if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count) != 1)
    throw std::runtime_error(explain_failure(ssl_.get()));
}

std::string tls_session::take_output() {
  BIO* output = SSL_get_wbio(ssl_.get());
  std::string wire(BIO_ctrl_pending(output), '\0');
  std::size_t count = 0;
  if (!wire.empty()) BIO_read_ex(output, wire.data(), wire.size(), &count);
  return wire;
}

std::optional<member> tls_session::peer() const {
  return SSL_is_init_finished(ssl_.get()) == 1 ? peer_of(ssl_.get()) : std::nullopt;
}

}  // namespace troupe::net
