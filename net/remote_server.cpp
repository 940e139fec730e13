#include "net/remote_server.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <sys/socket.h>

#include "net/client.hpp"
#include "net/credentials.hpp"
#include "net/dialling.hpp"
#include "net/interfaces.hpp"
#include "net/sockets.hpp"
#include "runtime/system/error.hpp"

namespace troupe::net {
namespace {

/// A client waits for as long as its server lives, so the kernel must notice within a minute that it is gone.
descriptor open_watched_socket(const remote_server& server) {
  descriptor socket;
  try {
    socket = connect_tcp(server.host, server.port, std::chrono::seconds(20));
  } catch (const std::runtime_error& error) {
    throw nobody_listens(error.what());
  }
  const auto set = [&socket](int level, int option, int value) {
    if (::setsockopt(socket.get(), level, option, &value, sizeof value) != 0)
      throw_errno("cannot set up a connection");
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

/// The handshake completes whatever the certificate is; SSL_get_verify_result has the verdict.
dialled shake_hands(const remote_server& server) {
  descriptor socket = open_watched_socket(server);
  const auto context = make_tls_context();
  require_openssl(SSL_CTX_set_default_verify_paths(context.get()) == 1);
  if (!server.authority.empty()) {
    const certificate_handle root = parse_certificate(server.authority);
    require_openssl(X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), root.get()) == 1);
  }
  session_handle session(SSL_new(context.get()));
  require_openssl(session && SSL_set_fd(session.get(), socket.get()) == 1 &&
                  SSL_set1_host(session.get(), server.host.c_str()) == 1);
  if (!is_ipv4(server.host))
    require_openssl(SSL_set_tlsext_host_name(session.get(), server.host.c_str()) == 1);
  if (SSL_connect(session.get()) != 1) {
    throw nobody_listens(
        fmt::format("there is no TLS handshake with {}: {}", server.url(), explain_failure(session.get())));
  }
  ERR_clear_error();
  return {std::move(socket), std::move(session)};
}

bool is_vouched_for(const dialled& link) {
  return SSL_get0_peer_certificate(link.session.get()) != nullptr &&
         SSL_get_verify_result(link.session.get()) == X509_V_OK;
}

[[noreturn]] void refuse_certificate(const remote_server& server, const dialled& link) {
  throw input_error(fmt::format("the certificate of {} is not trusted: {}", server.url(),
                                X509_verify_cert_error_string(SSL_get_verify_result(link.session.get()))));
}

}  // namespace

remote_server remote_server::at(std::string_view url) {
  std::string_view rest = trim(url);
  remote_server server{.secure = !istarts_with(rest, "http://")};
  if (!server.secure || istarts_with(rest, "https://")) rest.remove_prefix(rest.find("//") + 2);
  if (rest.ends_with('/')) rest.remove_suffix(1);
  const auto colon = rest.find(':');
  server.host = to_lower(rest.substr(0, colon));
  const auto port = colon == std::string_view::npos ? (server.secure ? 443 : 80)
                                                    : to_integer(rest.substr(colon + 1)).value_or(0);
  if (!is_host(server.host) || port < 1 || port > 65535)
    throw input_error(fmt::format("'{}' is not of the form https://HOST:PORT", one_line(url)));
  server.port = static_cast<std::uint16_t>(port);
  const bool is_near = server.host == "localhost" || (is_ipv4(server.host) && is_loopback(server.host));
  if (!server.secure && !is_near)
    throw input_error("plain HTTP would show the token to the network; use https");
  return server;
}

std::string remote_server::url() const {
  return fmt::format("{}://{}:{}", secure ? "https" : "http", host, port);
}

dialled dial(const remote_server& server) {
  if (!server.secure) return {open_watched_socket(server), nullptr};
  dialled link = shake_hands(server);
  if (!is_vouched_for(link)) refuse_certificate(server, link);
  return link;
}

std::string offered_authority(const remote_server& server) {
  const dialled link = shake_hands(server);
  if (is_vouched_for(link)) return {};
  const auto* chain = SSL_get_peer_cert_chain(link.session.get());
  X509* top = sk_X509_value(chain, sk_X509_num(chain) - 1);
  const bool is_root = top != nullptr && X509_self_signed(top, 1) == 1;
  ERR_clear_error();
  if (!is_root) refuse_certificate(server, link);
  return certificate_pem(top);
}

}  // namespace troupe::net
