#include "net/pinned_client.hpp"

#include <fmt/format.h>
#include <openssl/err.h>

#include "net/credentials.hpp"
#include "net/openssl.hpp"
#include "net/sockets.hpp"
#include "runtime/system/error.hpp"

namespace troupe::net {
namespace {

constexpr std::size_t longest_pinned_answer = 16 << 20;

struct pin_check {
  const std::string& fingerprint;
  std::string authority_certificate = {};
  std::string objection = {};
};

int verify_pin(X509_STORE_CTX* chain, void* given) {
  auto& check = *static_cast<pin_check*>(given);
  X509* leaf = X509_STORE_CTX_get0_cert(chain);
  const auto* shown = X509_STORE_CTX_get0_untrusted(chain);
  X509* root = sk_X509_value(shown, sk_X509_num(shown) - 1);
  if (!root || !fingerprint_of(root).starts_with(check.fingerprint) ||
      X509_verify(leaf, X509_get0_pubkey(root)) != 1) {
    check.objection = "belongs to another pool than the code does";
  } else if (!member_in(leaf).roles.contains(manager_role)) {
    check.objection = "is a node of the pool, but not its manager";
  } else {
    check.authority_certificate = certificate_pem(root);
    return 1;
  }
  X509_STORE_CTX_set_error(chain, X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY);
  return 0;
}

/// HTTP/1.0 makes the end of the stream the end of the answer.
std::string exchange_whole(SSL* session, const request& message) {
  const std::string text = fmt::format("{} {} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}", message.method,
                                       message.path, message.body.size(), message.body);
  std::size_t count = 0;
  if (SSL_write_ex(session, text.data(), text.size(), &count) != 1) return {};
  std::string answer;
  std::array<char, 16384> buffer{};
  while (answer.size() < longest_pinned_answer &&
         SSL_read_ex(session, buffer.data(), buffer.size(), &count) == 1) {
    answer.append(buffer.data(), count);
  }
  return (SSL_get_shutdown(session) & SSL_RECEIVED_SHUTDOWN) != 0 ? answer : "";
}

}  // namespace

pinned_answer send_pinned(const pinned_server& server, const request& message,
                          std::chrono::seconds patience) {
  const std::string where = fmt::format("{}:{}", server.host, server.port);
  descriptor socket;
  try {
    socket = connect_tcp(server.host, server.port, patience);
  } catch (const std::runtime_error& error) {
    throw unreachable(error.what());
  }
  pin_check check{server.fingerprint};
  const auto context = make_tls_context();
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context.get(), verify_pin, &check);
  const session_handle session(SSL_new(context.get()));
  require_openssl(session && SSL_set_fd(session.get(), socket.get()) == 1);
  if (SSL_connect(session.get()) != 1) {
    const std::string cause = explain_failure(session.get());
    if (!check.objection.empty())
      throw input_error(fmt::format("the gateway at {} {}", where, check.objection));
    throw unreachable(fmt::format("there is no TLS handshake with {}: {}", where, cause));
  }
  std::string own_address = local_address(socket.get());
  const std::string answer = exchange_whole(session.get(), message);
  ERR_clear_error();
  const auto head_end = answer.find("\r\n\r\n");
  const auto status = to_integer(std::string_view(answer).substr(answer.find(' ') + 1, 3));
  if (head_end == std::string::npos || !status) throw unreachable(where + " did not answer");
  return {static_cast<int>(*status), answer.substr(head_end + 4), check.authority_certificate,
          std::move(own_address)};
}

}  // namespace troupe::net
