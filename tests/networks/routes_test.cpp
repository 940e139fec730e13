// Each route, on real processes behind real NAT.

#include <fmt/format.h>

#include <list>
#include <system_error>

#include "tests/networks/internet.hpp"
#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

boost::test_tools::assertion_result may_make_networks(boost::unit_test::test_unit_id) {
  try {
    const network_space trial;
    return true;
  } catch (const std::system_error& fault) {
    fmt::print(stderr, "The tests of routes are skipped, since they need root: {}\n", fault.what());
    return false;
  }
}

constexpr std::size_t payload_bytes = std::size_t{8} << 20;

struct sites : internet {
  pool& start(const network_space& space, const std::string& knobs) {
    const network_space::visit inside(space);
    return nodes.emplace_back(pool_options{.knobs = "COLLECTOR_HOST = 10.99.0.1\n" + knobs});
  }

  /// With a `network`, it is private.
  pool& join(const network_space& space, const std::string& role, const std::string& address,
             const std::string& network = "", std::string knobs = "") {
    if (!network.empty()) knobs += "\nCCB_ADDRESS = $(COLLECTOR_HOST)\nPRIVATE_NETWORK_NAME = " + network;
    return start(space, fmt::format("DAEMON_LIST = {}\nNETWORK_INTERFACE = {}\nJOIN_CODE = {}{}", role,
                                    address, manager.output("troupe invite --roles " + role), knobs));
  }

  static std::string link_log(const pool& node) { return read_file(node.local_dir() / "log/LinkLog"); }

  static std::string id_of(const pool& node) {
    const std::string log = link_log(node);
    const auto end = log.find(") listens at");
    const auto start = log.rfind('(', end) + 1;
    return log.substr(start, end - start);
  }

  /// Runs a job with a large input, and returns what `troupe route` then says.
  static std::string send_payload(pool& submit, const pool& worker) {
    submit.output(fmt::format("head -c {} /dev/urandom > payload", payload_bytes));
    run_job(submit, "should_transfer_files = YES\ntransfer_input_files = payload\noutput = out",
            "sha256sum < payload");
    BOOST_TEST(submit.read("out") == submit.output("sha256sum < payload"));
    return submit.output(fmt::format("troupe route {} {}", id_of(submit), id_of(worker)));
  }

  std::list<pool> nodes;
  pool& manager = start(core, "DAEMON_LIST = COLLECTOR NEGOTIATOR\nNETWORK_INTERFACE = 10.99.0.1");
};

BOOST_FIXTURE_TEST_SUITE(routes, sites, *boost::unit_test::precondition(may_make_networks))

BOOST_AUTO_TEST_CASE(one_network_stays_inside) {
  pool& submit = join(campus, "SCHEDD", "192.168.2.3", "campus");
  const pool& worker = join(campus, "STARTD", "192.168.2.4", "campus");
  BOOST_TEST(holds(send_payload(submit, worker), "Link:    up; same-network, to 192.168.2.4:"));
  BOOST_TEST(bytes_into_core() < payload_bytes / 10);
  const std::string ad =
      submit.output("condor_status -schedd -af PrivateNetworkName BrokerAddress PrivateAddress");
  BOOST_TEST(holds(ad, "campus <10.99.0.1:9618> <192.168.2.3:"));
}

BOOST_AUTO_TEST_CASE(a_public_target_is_dialled) {
  pool& submit = join(campus, "SCHEDD", "192.168.2.3", "campus");
  const pool& worker = join(core, "STARTD", "10.99.0.2");
  BOOST_TEST(holds(send_payload(submit, worker), "Link:    up; direct, to 10.99.0.2:"));
}

BOOST_AUTO_TEST_CASE(a_private_target_dials_back) {
  pool& submit = join(core, "SCHEDD", "10.99.0.2");
  const pool& worker = join(lab, "STARTD", "192.168.2.4", "lab");
  BOOST_TEST(holds(send_payload(submit, worker), "Link:    up; dial-back"));
}

BOOST_AUTO_TEST_CASE(two_private_networks_are_relayed) {
  pool& submit = join(campus, "SCHEDD", "192.168.2.3", "campus");
  const pool& worker = join(lab, "STARTD", "192.168.2.4", "lab");
  const std::string shown = send_payload(submit, worker);
  BOOST_TEST_REQUIRE(holds(shown, "Link:    up; relay, through the broker at 10.99.0.1:9618"));
  BOOST_TEST(holds(shown, "in different networks (campus and lab)"));
  BOOST_TEST(std::stoull(shown.substr(shown.find("Relayed: ") + 9)) > payload_bytes);
  // Only the lab has this address.
  BOOST_TEST(holds(submit.output("condor_submit -i", "cat /proc/net/fib_trie"), "10.99.2.2\n"));
}

BOOST_AUTO_TEST_CASE(a_mistaken_name_finds_the_wrong_certificate) {
  pool& submit = join(campus, "SCHEDD", "192.168.2.3", "campus");
  join(campus, "STARTD", "192.168.2.4", "campus", "SHARED_PORT_PORT = 9700\nSTART = false");
  const pool& worker = join(lab, "STARTD", "192.168.2.4", "campus", "SHARED_PORT_PORT = 9700");
  const std::string shown = send_payload(submit, worker);
  BOOST_TEST(holds(shown, "Link:    up; relay"));
  BOOST_TEST(holds(shown, "the certificate at 192.168.2.4:9700 is that of"));
  BOOST_TEST(holds(link_log(submit), "two sites may share that PRIVATE_NETWORK_NAME"));
}

BOOST_AUTO_TEST_CASE(a_mistaken_name_finds_nobody) {
  lab.run("ip addr add 192.168.2.9/32 dev lo");  // From the campus, packets to it vanish in the core.
  pool& submit = join(campus, "SCHEDD", "192.168.2.3", "campus");
  const pool& worker = join(lab, "STARTD", "192.168.2.9", "campus");
  const std::string shown = send_payload(submit, worker);
  BOOST_TEST(holds(shown, "Link:    up; relay"));
  BOOST_TEST(holds(shown, "nobody answers"));
}

BOOST_AUTO_TEST_CASE(a_node_keeps_its_port_and_finds_its_own_address) {
  pool& submit = join(core, "SCHEDD", "*");
  const std::string before = submit.request({.path = "/v1/node"}).body;
  const auto start = before.find("<10.99.0.1:");
  BOOST_TEST_REQUIRE(start != std::string::npos);
  submit.stop_node();
  const network_space::visit inside(core);
  submit.start_node();
  BOOST_TEST(
      holds(submit.request({.path = "/v1/node"}).body, before.substr(start, before.find('>') - start)));
}

BOOST_AUTO_TEST_SUITE_END()
