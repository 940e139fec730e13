// The authority, a node's credentials, and TLS on the server's port.
#include <boost/test/unit_test.hpp>
#include <csignal>

#include "net/authority.hpp"
#include "net/openssl.hpp"
#include "net/pinned_client.hpp"
#include "net/server.hpp"
#include "tests/net/channel.hpp"
#include "tests/net/raw_client.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace troupe::testing;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(tls)

struct two_nodes {
  std::int64_t now = 2'000'000'000;
  net::authority pool{now};
  std::shared_ptr<net::credentials> caller = pool.enrol({"a", "one", {"STARTD"}}, [this] { return now; });
  std::int64_t skew = 0;
  std::shared_ptr<net::credentials> callee =
      pool.enrol({"b", "two", {"SCHEDD"}}, [this] { return now + skew; });

  /// "what the caller learns / what the callee learns"
  std::string handshake() const {
    const std::array ends{net::session_handle(SSL_new(caller->link_context().get())),
                          net::session_handle(SSL_new(callee->link_context().get()))};
    std::array<BIO*, 2> wires{};
    BIO_new_bio_pair(&wires[0], 0, &wires[1], 0);
    for (const std::size_t end : {0U, 1U}) SSL_set_bio(ends.at(end).get(), wires.at(end), wires.at(end));
    SSL_set_connect_state(ends[0].get());
    SSL_set_accept_state(ends[1].get());
    std::array<std::string, 2> learned;
    for (std::size_t turn = 0; turn < 8; ++turn) {
      SSL* end = ends.at(turn % 2).get();
      char byte = 0;
      if (learned.at(turn % 2).empty() && SSL_get_error(end, SSL_read(end, &byte, 1)) == SSL_ERROR_SSL)
        learned.at(turn % 2) = net::explain_failure(end);
    }
    for (const std::size_t end : {0U, 1U}) {
      if (learned.at(end).empty()) learned.at(end) = net::peer_of(ends.at(end).get()).value().name;
    }
    return learned[0] + " / " + learned[1];
  }

  bool both_hear(std::string_view cause) const {
    const std::string learned = handshake();
    BOOST_TEST_INFO(learned);
    return learned.find(cause) < learned.find(" / ") && learned.rfind(cause) > learned.find(" / ");
  }
};

BOOST_FIXTURE_TEST_CASE(a_certificate_says_what_it_was_given, two_nodes) {
  const net::member given{"id", "näme", {"MASTER", "SCHEDD"}, {"a.example", "192.0.2.1"}};
  const std::string key = net::public_key_of(net::make_private_key());
  const net::member read = net::member_in(pool.issue(given, key, now));
  BOOST_TEST((read.id == given.id && read.name == given.name && read.roles == given.roles &&
              read.hosts == given.hosts));
  BOOST_TEST(read.expires == now + net::certificate_lifetime.count());
  BOOST_CHECK_THROW(pool.issue({"id", "a\nb", {}}, key, now), input_error);
  BOOST_CHECK_THROW(pool.issue({"id", "a", {}, {"a,DNS:b"}}, key, now), input_error);
  BOOST_CHECK_THROW(pool.issue(given, "no key", now), input_error);
  BOOST_CHECK_THROW(caller->renew(callee->certificate()), input_error);
}

BOOST_FIXTURE_TEST_CASE(a_failed_handshake_names_its_cause_at_both_ends, two_nodes) {
  BOOST_TEST(handshake() == "two / one");
  for (const std::int64_t seconds :
       {-2 * net::clock_tolerance.count(), 2 * net::certificate_lifetime.count()}) {
    skew = seconds;
    BOOST_TEST(both_hear("clock"));
  }
  skew = 0;
  callee->revoke("a");
  BOOST_TEST(both_hear("revoked"));
  caller = net::authority(now).enrol({"c", "three", {}}, [this] { return now; });
  BOOST_TEST(both_hear("another pool"));
}

/// Answers with the body, after how the client came.
struct secure_server {
  explicit secure_server(const std::string& role = net::manager_role)
      : subject(
            {.socket = folder / "socket", .interface = "127.0.0.2", .tls = pool.enrol({"m", "m", {role}})}) {
    std::signal(SIGPIPE, SIG_IGN);
    subject.start({[](const net::request& head, const net::peer&) { return head.path.substr(1); },
                   [](const net::call& call) {
                     call.reply->respond({200, (call.from.secure ? "tls:" : "plain:") + call.message.body});
                   },
                   [this](const net::peer&, const std::string& cause) { failures.push(cause); }});
  }

  net::pinned_answer send(const net::authority& trusted, const std::string& caller, std::string body) const {
    return net::send_pinned({"127.0.0.2", subject.port(), net::fingerprint_of(trusted.certificate())},
                            {.method = "POST", .path = '/' + caller, .body = std::move(body)}, 60s);
  }

  scratch_folder folder;
  net::authority pool{net::system_time()};
  channel<std::string> failures;
  net::server subject;
};

BOOST_FIXTURE_TEST_CASE(one_port_serves_tls_and_plain_http_on_loopback, secure_server) {
  const std::string large(6 << 20, 'x');
  const net::pinned_answer answer = send(pool, "ada", large);
  BOOST_TEST((answer.body == "tls:" + large && answer.authority_certificate == pool.certificate()));
  BOOST_TEST(raw_client(subject.port()).send("GET /ada HTTP/1.0\r\n\r\n").read_to_end().ends_with("plain:"));
  BOOST_TEST(send(pool, "", large).status == 413);
}

BOOST_FIXTURE_TEST_CASE(a_pinned_client_talks_to_its_own_manager_alone, secure_server) {
  BOOST_CHECK_THROW(send(net::authority(net::system_time()), "ada", ""), input_error);
  BOOST_TEST(failures.pop() == "the other node belongs to another pool");
  const secure_server member("SCHEDD");
  BOOST_CHECK_THROW(member.send(member.pool, "ada", ""), input_error);
}

BOOST_AUTO_TEST_SUITE_END()
