#include "net/served_stream.hpp"

#include <array>
#include <boost/test/unit_test.hpp>

namespace troupe::net {

BOOST_AUTO_TEST_SUITE(served_streams)

/// A busy server's reactor can call a socket readable that is not. Here another handler takes the byte away.
BOOST_AUTO_TEST_CASE(a_false_alarm_does_not_make_a_client_of_tls_a_plain_one) {
  asio::io_context io;
  const auto connect = [&] {
    std::array<int, 2> ends{};
    BOOST_REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    return std::pair(descriptor(ends[0]), adopt_socket(io, descriptor(ends[1]), AF_UNIX));
  };
  auto [other_client, other] = connect();
  auto [client, accepted] = connect();
  serving::served_stream served(std::move(accepted));
  bool has_decided = false;
  served.detect_tls({SSL_CTX_new(TLS_server_method()), SSL_CTX_free}, {},
                    [&](error_code error) { has_decided = !error; });
  other.async_wait(stream::wait_read, on_done([&](error_code) {
                     char taken = 0;
                     BOOST_TEST(::recv(served.native_handle(), &taken, 1, MSG_DONTWAIT) == 1);
                   }));
  io.poll();

  write_all(other_client.get(), "x", "a socket");
  write_all(client.get(), "x", "a socket");
  io.poll();
  BOOST_TEST_REQUIRE(!has_decided);

  write_all(client.get(), std::string(1, SSL3_RT_HANDSHAKE), "a socket");
  io.run();
  BOOST_TEST((has_decided && served.is_secure()));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::net
