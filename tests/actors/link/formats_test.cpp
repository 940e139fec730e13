#include <boost/test/unit_test.hpp>

#include "actors/link/frames.hpp"
#include "actors/protocol/wire.hpp"
#include "net/host_port.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/error.hpp"

using namespace troupe;
using namespace troupe::actors;

BOOST_AUTO_TEST_SUITE(contacts_and_frames)

std::string route_between(const net::contact& caller, const net::contact& target) {
  const net::route chosen = net::choose_route(caller, target);
  return std::string(to_string(chosen.kind)) + " " + chosen.address;
}

BOOST_AUTO_TEST_CASE(the_name_decides_and_never_the_address) {
  const net::contact open{"10.0.0.1:1"};
  const net::contact campus{"192.168.2.3:1", "campus", "192.168.2.3:1", "cm:1"};
  const net::contact lab{"192.168.2.4:1", "lab", "192.168.2.4:1", "hub:1"};
  const net::contact far_campus{"172.16.0.1:1", "Campus", "172.17.0.1:1", "cm:1"};
  const net::contact unnamed{"192.168.2.5:1", "", "", "cm:1"};
  BOOST_TEST(route_between(campus, far_campus) == "same-network 172.17.0.1:1");
  BOOST_TEST(route_between(campus, open) == "direct 10.0.0.1:1");
  BOOST_TEST(route_between(open, lab) == "dial-back hub:1");
  BOOST_TEST(route_between(campus, lab) == "relay hub:1");
  BOOST_TEST(route_between(unnamed, unnamed) == "relay cm:1");
}

BOOST_AUTO_TEST_CASE(a_contact_with_an_address_alone_is_public) {
  const std::map<std::string, std::string> bare{{"address", "10.0.0.1:1"}, {"later", "x"}};
  BOOST_TEST(route_between({"10.0.0.2:1", "lab", "", "cm:1"}, decode<net::contact>(encode(bare))) ==
             "direct 10.0.0.1:1");
}

BOOST_AUTO_TEST_CASE(addresses_take_htcondors_forms) {
  const auto normal = [](std::string_view text) { return to_string(net::parse_host_port(text)); };
  BOOST_TEST(normal("CM.example.org") == "cm.example.org:9618");
  BOOST_TEST(normal("cm:9700?sock=collector") == "cm:9700");
  BOOST_TEST(normal("<10.0.0.1:9618?addrs=10.0.0.1-9618>") == "10.0.0.1:9618");
  for (const char* wrong : {"", ":9618", "cm:", "cm:70000", "cm:x", "[::1]:9618", "http://cm"})
    BOOST_CHECK_THROW(net::parse_host_port(wrong), input_error);
}

BOOST_AUTO_TEST_CASE(an_envelope_arrives_whole_and_under_the_links_stamp) {
  std::string bytes;
  link::append_envelope(bytes, "directory", {find_node{"x"}, {"claimed", "link"}, 1, 2, 3});
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    std::string_view part = std::string_view(bytes).substr(0, size);
    BOOST_TEST(!link::take_frame(part).has_value());
  }
  std::string_view whole = bytes;
  const std::string_view body = link::take_frame(whole).value().body;
  const envelope mail = link::read_envelope(body, "certified", {role::master}).mail;
  BOOST_TEST((mail.from == address{"certified", "link"}));
  BOOST_TEST((mail.ticket == 1 && mail.sequence == 2 && mail.acknowledged == 3));
  BOOST_TEST(mail.content.get<find_node>()->node == "x");
  for (std::size_t size = 0; size < body.size(); ++size)
    BOOST_CHECK_THROW(link::read_envelope(body.substr(0, size), "certified", {role::master}), std::exception);
}

BOOST_AUTO_TEST_CASE(a_frame_that_is_too_long_is_refused_by_its_length) {
  std::string_view length("\x04\x00\x00\x01", 4);
  BOOST_CHECK_THROW(link::take_frame(length), std::runtime_error);
}

BOOST_AUTO_TEST_CASE(a_message_may_be_32_levels_deep) {
  // A map whose unknown key has lists within lists.
  const auto nested = [](std::size_t levels) {
    return "\x81\xa1x" + std::string(levels - 1, '\x91') + '\x01';
  };
  BOOST_CHECK_NO_THROW(wire_type_named("find_node")->decode(nested(32)));
  BOOST_CHECK_THROW(wire_type_named("find_node")->decode(nested(33)), std::exception);
}

BOOST_AUTO_TEST_SUITE_END()
