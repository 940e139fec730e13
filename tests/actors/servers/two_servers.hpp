#pragma once

#include <boost/test/unit_test.hpp>

#include "tests/actors/pool/checks.hpp"
#include "tests/kit/network.hpp"

namespace troupe::testing {

inline constexpr const char* held_job = "hold = true\nqueue";

inline pool& add_server(network& net, const std::string& name, const std::string& knobs) {
  return net.add(name, "SCHEDD", "SCHEDD_NAME = " + name + "@example.org\n" + knobs);
}

struct two_servers {
  explicit two_servers(const std::string& knobs = "")
      : east(add_server(net, "east", "SCHEDD_INDEX = 0\n" + knobs)),
        west(add_server(net, "west", "SCHEDD_INDEX = 17\n" + knobs)) {
    manager.pass(5s);
  }

  static actors::move_jobs order(const pool& from, int cluster, const pool& to,
                                 std::optional<int> proc = {}) {
    return {from.user, {{.id = actors::id_pattern{cluster, proc}}}, to.id(), to.id() + "@example.org"};
  }
  static actors::change_count move(pool& from, int cluster, const pool& to, std::optional<int> proc = {}) {
    return from.call<actors::jobs_changed>(order(from, cluster, to, proc)).results.at(0);
  }

  network net;
  pool& manager = net.add("manager", "COLLECTOR NEGOTIATOR STARTD");
  pool& east;
  pool& west;
};

}  // namespace troupe::testing
