#pragma once

#include <boost/test/unit_test.hpp>

#include "actors/protocol/link_messages.hpp"
#include "tests/kit/network.hpp"

namespace troupe::testing {

/// The knobs of a node behind NAT.
inline std::string private_in(const std::string& name) {
  return "CCB_ADDRESS = $(COLLECTOR_HOST)\nPRIVATE_NETWORK_NAME = " + name + "\n";
}

inline constexpr const char* job_with_files =
    "should_transfer_files = YES\noutput = out\njob_lease_duration = 300\nqueue";

/// A manager, to which a test adds nodes.
struct managed_pool {
  /// What `troupe route` would show.
  actors::route_report route(const std::string& from, const std::string& to) {
    return manager.call<actors::route_report>(actors::ask_route{from, to}, actors::names::directory);
  }

  /// The kind of route that the two nodes' link has now, or "none".
  std::string link_between(const pool& a, const pool& b) {
    const auto path = route(a.id(), b.id()).link.value().path;
    return path ? std::string(to_string(path->route.kind)) : "none";
  }

  /// Starts a job that takes ten minutes.
  static void start_job(pool& from, pool& on) {
    on.host.usual.runs_for = 10min;
    from.submit(job_with_files);
    BOOST_TEST_REQUIRE(from.run_until([&] { return on.host.running() == 1; }, 1min));
    from.settle();
  }

  /// The job 1.0 ends well, and has run and delivered once.
  static void check_one_clean_run(pool& from, pool& on) {
    from.drain();
    BOOST_TEST(from.feed("1.0") == "submitted started terminated");
    BOOST_TEST(on.host.launches.size() == 1U);
    BOOST_TEST((from.host.deliveries[{1, 0}]) == 1);
  }

  network net;
  pool& manager = net.add("manager", "COLLECTOR NEGOTIATOR");
};

/// With a submit node and an execute node, all public.
struct small_pool : managed_pool {
  pool& submit = net.add("submit", "SCHEDD");
  pool& worker = net.add("worker", "STARTD");
};

}  // namespace troupe::testing
