// Spools that earlier releases wrote. Their files never change.
#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(upgrade)

BOOST_AUTO_TEST_CASE(a_spool_of_format_1_opens_whole) {
  pool site({.personal = true});
  site.copy_in(STORED_SPOOLS);
  site.output(fmt::format("mkdir -p '{0}' && cp -r format_1 '{0}/spool'", site.local_dir().native()));

  // The first start upgrades it, and the second reads what that wrote.
  for (int start = 0; start < 2; ++start) {
    BOOST_TEST(site.output("condor_q -allusers -af:j JobStatus Note Colour") ==
               "2.0 1 café undefined\n2.2 5 café undefined\n2.3 1 café red\n");
    const std::string history = "2.1 3 undefined\n1.2 4 2\n1.1 4 1\n1.0 4 0\n";
    BOOST_TEST(site.output("condor_history -af:j JobStatus ExitCode") == history);
    BOOST_TEST(site.output("condor_history daemon -af:j JobStatus ExitCode") == history);
    BOOST_TEST(site.output("condor_history 1 -af:j Project") == "1.2 first\n1.1 first\n1.0 first\n");
    site.stop_node();
  }
  BOOST_TEST(run_job(site, "executable = /bin/true") == "3.0");
  BOOST_TEST(site.await("held").job == "2.2");
  site.output("condor_rm 2");
  BOOST_TEST(site.output("condor_history 2 -af ProcId") == "3\n2\n0\n1\n");
}

BOOST_AUTO_TEST_CASE(a_spool_of_format_2_opens_whole) {
  pool site({.personal = true});
  site.copy_in(STORED_SPOOLS);
  BOOST_TEST(holds(site.output("troupe store check format_1"), "3 jobs in the queue and 4 in history"));
  BOOST_TEST(holds(site.output("troupe store check format_2"), "5 jobs in the queue and 5 in history"));
  site.output(fmt::format("mkdir -p '{0}' && cp -r format_2 '{0}/spool'", site.local_dir().native()));

  for (int start = 0; start < 2; ++start) {
    BOOST_TEST(site.output("condor_q -allusers 2 -af:j JobStatus JobPrio Note Colour") ==
               "2.0 1 7 café undefined\n2.2 5 0 café undefined\n2.3 1 0 café red\n");
    BOOST_TEST(
        site.output("condor_q -allusers 3 5 -af:j JobStatus DAGNodeName DAG_NodesDone DAG_NodesTotal") ==
        "3.0 2 undefined 1 3\n5.0 1 observe undefined undefined\n");
    BOOST_TEST(holds(site.attribute("2.2", "HoldReason"), "clouds"));
    const std::string history = "4.0 4 0\n2.1 3 undefined\n1.1 4 1\n1.2 4 2\n1.0 4 0\n";
    BOOST_TEST(site.output("condor_history -af:j JobStatus ExitCode") == history);
    BOOST_TEST(site.output("condor_history daemon -af:j JobStatus ExitCode") == history);
    BOOST_TEST(site.output("condor_history 1 -af:j Project") == "1.1 first\n1.2 first\n1.0 first\n");
    BOOST_TEST(holds(site.output("condor_userprio -allusers -all"), "250.00"));
    site.stop_node();
  }
  BOOST_TEST(run_job(site, "executable = /bin/true") == "6.0");
  // Only its journal tells the workflow which job is its node's.
  site.output("condor_rm 3");
  site.await("removed", "5.0");
  BOOST_TEST(holds(site.output("troupe store check"), "sound"));
}

BOOST_AUTO_TEST_SUITE_END()
