#pragma once

#include "tests/slurm/cluster.hpp"
#include "tests/system/checks.hpp"

namespace troupe::testing {

inline boost::test_tools::assertion_result slurm_is_installed(boost::unit_test::test_unit_id /*unused*/) {
  boost::test_tools::assertion_result installed(slurm_cluster::is_installed());
  installed.message() << "it needs slurmctld, slurmd, slurm-client and munge";
  return installed;
}

/// A pool with no machines of its own, on the login node of a Slurm.
struct beside_slurm {
  std::string submit(const std::string& description, std::string_view script = "") {
    return site.submit("universe = grid\ngrid_resource = batch slurm\n" + description, script);
  }
  /// Whether the bridge has cleared its folders away.
  bool is_tidy() const { return site.output("find . -name '.troupe-*'").empty(); }

  slurm_cluster slurm{8};
  pool site{
      {.knobs =
           "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD\n"
           "BRIDGE_MIN_PROBE_INTERVAL = 1\nGRIDMANAGER_JOB_PROBE_INTERVAL = 1\n"
           "BRIDGE_VANISH_TIMEOUT = 0\nBRIDGE_ENVIRONMENT = PATH=$(LOCAL_DIR)/../../work/bin:/usr/bin:/bin " +
           slurm.variable()}};
};

}  // namespace troupe::testing
