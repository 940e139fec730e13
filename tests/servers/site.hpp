#pragma once

#include <chrono>

#include "runtime/classad/json.hpp"
#include "tests/system/checks.hpp"

namespace troupe::testing {

inline constexpr const char* held_jobs = "executable = /bin/true\nhold = true\n";

/// Repeats a command, whose run is the only pause, until it prints `wanted`.
inline void await_output(const pool& node, const std::string& line, const std::string& wanted) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (outcome last = node.run(line); last.out != wanted; last = node.run(line)) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error(fmt::format("`{}` still prints:\n{}{}", line, last.out, last.err));
  }
}

inline std::string submit_cluster(pool& node, const std::string& description) {
  const std::string job = node.submit(description);
  return job.substr(0, job.find('.'));
}

/// A manager that also runs jobs, and two servers.
struct two_servers {
  explicit two_servers(const std::string& knobs = "")
      : east(member("SCHEDD", "SCHEDD_NAME = east@lab\nSCHEDD_INDEX = 0\n" + knobs)),
        west(member("SCHEDD", "SCHEDD_NAME = west@lab\nSCHEDD_INDEX = 17\n" + knobs)) {
    await_servers("east@lab\nwest@lab\n");
  }

  pool_options member(const std::string& roles, const std::string& knobs) const {
    const std::string address =
        classad::parse_json_ad(manager.request({.path = "/v1/node"}).body).string("address").value();
    return {.knobs = fmt::format("DAEMON_LIST = MASTER {}\nCOLLECTOR_HOST = {}\nJOIN_CODE = {}{}", roles,
                                 address.substr(1, address.size() - 2),
                                 manager.output("troupe invite --roles " + roles), knobs)};
  }

  void await_servers(const std::string& names) const {
    await_output(manager, "condor_status -schedd -af Name", names);
  }

  void stop_west() {
    west.kill_family();
    await_servers("east@lab\n");
  }

  pool manager{{.knobs = "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR STARTD"}};
  pool east;
  pool west;
};

}  // namespace troupe::testing
