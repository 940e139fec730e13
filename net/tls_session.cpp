#include "net/tls_session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <stdexcept>
#include <utility>

namespace troupe::net {

const BIO_METHOD* tls_session::ends_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "link");
    if (!made) throw std::bad_alloc();
    BIO_meth_set_read_ex(made, [](BIO* bio, char* target, std::size_t room, std::size_t* count) {
      std::string_view& input = static_cast<ends*>(BIO_get_data(bio))->input;
      *count = input.copy(target, room);
      input.remove_prefix(*count);
      BIO_clear_retry_flags(bio);
      if (*count == 0) BIO_set_retry_read(bio);
      return *count == 0 ? 0 : 1;
    });
    BIO_meth_set_write_ex(made, [](BIO* bio, const char* bytes, std::size_t size, std::size_t* count) {
      static_cast<ends*>(BIO_get_data(bio))->output.append(bytes, size);
      *count = size;
      return 1;
    });
    BIO_meth_set_ctrl(made,
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

tls_session::tls_session(const credentials& own, side which)
    : ssl_(SSL_new(own.link_context().get()), &SSL_free) {
  if (!ssl_) throw std::bad_alloc();
  BIO* bio = BIO_new(ends_method());
  if (!bio) throw std::bad_alloc();
  BIO_set_data(bio, ends_.get());
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_.get(), bio, bio);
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
  ends_->input = wire;
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  while (SSL_read_ex(ssl_.get(), record.data(), record.size(), &count) == 1)
    plain.append(record.data(), count);
  ends_->input = {};
  if (SSL_get_error(ssl_.get(), 0) != SSL_ERROR_WANT_READ)
    throw std::runtime_error(explain_failure(ssl_.get()));
}

void tls_session::encrypt(std::string_view plain) {
  ERR_clear_error();
  constexpr std::size_t record_overhead = 32;
  const std::size_t records = plain.size() / SSL3_RT_MAX_PLAIN_LENGTH + 1;
  ends_->output.reserve(ends_->output.size() + plain.size() + records * record_overhead);
  std::size_t count = 0;
  if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count) != 1)
    throw std::runtime_error(explain_failure(ssl_.get()));
}

std::string tls_session::take_output() {
  return std::exchange(ends_->output, {});
}

std::optional<member> tls_session::peer() const {
  return SSL_is_init_finished(ssl_.get()) == 1 ? peer_of(ssl_.get()) : std::nullopt;
}

}  // namespace troupe::net
