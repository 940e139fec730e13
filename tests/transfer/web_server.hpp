#pragma once

#include <arpa/inet.h>
#include <fmt/format.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/system/error.hpp"
#include "tests/system/processes.hpp"

namespace troupe::testing {

/// Serves fixed replies on loopback, one connection at a time. For a path that it does not know, it says
/// nothing until the client hangs up.
class web_server {
public:
  /// With `tls`, it only offers a certificate that it signed itself.
  explicit web_server(std::map<std::string, std::string> replies, bool tls = false)
      : replies_(std::move(replies)), tls_(tls) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), 16) != 0 ||
        ::getsockname(listener_.get(), generic, &size) != 0) {
      throw_errno("cannot listen");
    }
    host_ = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::jthread([this] { serve(); });
  }

  ~web_server() { ::shutdown(listener_.get(), SHUT_RDWR); }

  const std::string& host() const { return host_; }
  std::string url(std::string_view path) const { return fmt::format("http://{}{}", host_, path); }

  /// The target, a blank and the body of each PUT so far.
  std::string uploads() {
    const std::scoped_lock lock(mutex_);
    return uploads_;
  }

  /// Whether a client came to wait for an unknown path, and whether it has left.
  bool await_waiter() { return await_stage(1); }
  bool await_hang_up() { return await_stage(2); }

  static std::string reply(int status, std::string_view body, std::string_view header = "Server: test") {
    return fmt::format("HTTP/1.1 {} \r\n{}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", status,
                       header, body.size(), body);
  }

private:
  void serve() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
    while (const descriptor client{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      tls_ ? shake_hands(client.get()) : answer(client.get());
    }
  }

  void answer(int client) {
    std::string request;
    char next = 0;
    while (!request.ends_with("\r\n\r\n") && ::read(client, &next, 1) == 1) {
      request += next;
      if (request == "\x16") return;  // A client that tries TLS first.
    }
    const std::size_t start = request.find(' ') + 1;
    const auto found = replies_.find(request.substr(start, request.find_first_of(" ?", start) - start));
    if (found != replies_.end()) {
      if (request.starts_with("PUT ")) take_upload(client, request);
      ::send(client, found->second.data(), found->second.size(), 0);
      return;
    }
    reach_stage(1);
    while (::read(client, &next, 1) == 1) continue;
    reach_stage(2);
  }

  void take_upload(int client, const std::string& head) {
    constexpr std::string_view length = "Content-Length: ";
    std::string body(std::stoul(head.substr(head.find(length) + length.size())), '\0');
    if (!body.empty()) ::recv(client, body.data(), body.size(), MSG_WAITALL);
    const std::scoped_lock lock(mutex_);
    uploads_ += head.substr(4, head.find(' ', 4) - 3) + body;
  }

  static void shake_hands(int client) {
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
    const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
    X509_NAME* const name = X509_get_subject_name(certificate.get());
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("127.0.0.1"),
                               -1, -1, 0);
    X509_set_issuer_name(certificate.get(), name);
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -60);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
    X509_set_pubkey(certificate.get(), key.get());
    X509_sign(certificate.get(), key.get(), EVP_sha256());
    const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                    SSL_CTX_free);
    const std::unique_ptr<SSL, decltype(&SSL_free)> session(SSL_new(context.get()), SSL_free);
    SSL_use_certificate(session.get(), certificate.get());
    SSL_use_PrivateKey(session.get(), key.get());
    SSL_set_fd(session.get(), client);
    SSL_accept(session.get());
  }

  void reach_stage(int stage) {
    const std::scoped_lock lock(mutex_);
    stage_ = stage;
    changed_.notify_all();
  }

  bool await_stage(int stage) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, patience, [&] { return stage_ >= stage; });
  }

  std::map<std::string, std::string> replies_;
  bool tls_;
  descriptor listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string host_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int stage_ = 0;
  std::string uploads_;
  std::jthread thread_;
};

}  // namespace troupe::testing
