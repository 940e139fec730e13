#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "runtime/eventlog/events.hpp"
#include "tests/scratch_folder.hpp"
#include "tests/system/processes.hpp"

using namespace troupe;
using namespace troupe::eventlog;

struct offline_folder {
  testing::scratch_folder folder;

  testing::child_process start(std::string_view arguments) const {
    return testing::child_process({.line = fmt::format("exec '{}' {} 2>&1", TROUPE_BINARY, arguments),
                                   .folder = folder.path(),
                                   .environment = {{"TROUPE_CONFIG", "pool.conf"}}});
  }

  /// Both output streams, and then the exit status in brackets.
  std::string run(std::string_view arguments) const {
    const testing::outcome result = start(arguments).finish();
    return fmt::format("{}[{}]", result.out, result.status);
  }

  void log(job_id job, const event& what) const {
    std::string text;
    append_event(text, job, 1769860800, what);
    std::ofstream(folder / "job.log", std::ios::app) << text;
  }
};

BOOST_FIXTURE_TEST_SUITE(offline_commands, offline_folder)

BOOST_AUTO_TEST_CASE(config_val_shows_values) {
  folder.write("pool.conf", "Cores = 2\nNUM_CPUS = $(Cores) * 2\nSTARTD.Cores = 3\n");
  BOOST_TEST(run("config_val num_cpus Absent") == "2 * 2\nNot defined: Absent\n[1]");
  BOOST_TEST(run("config_val -raw NUM_CPUS") == "$(Cores) * 2\n[0]");
  BOOST_TEST(run("config_val -startd -evaluate NUM_CPUS") == "6\n[0]");
  BOOST_TEST(run("config_val -v Cores") == "Cores = 2\n # at: pool.conf, line 1\n # raw: Cores = 2\n\n[0]");
  BOOST_TEST(run("config_val -config") == "Configuration source:\n\tpool.conf\n[0]");
  BOOST_TEST(
      run("config_val -dump -expand num_cpu")
          .ends_with("\n\nNUM_CPUS = 2 * 2\n# Contributing configuration file(s):\n#\tpool.conf\n[0]"));
  BOOST_TEST(run("config_val use ROLE:Submit") ==
             "use ROLE:Submit is\n\tDAEMON_LIST = $(DAEMON_LIST) SCHEDD\n[0]");
  BOOST_TEST(run("config_val -set A=1").starts_with("ERROR: -set is not supported"));
}

BOOST_AUTO_TEST_CASE(config_val_checks_what_a_node_would_refuse) {
  folder.write("pool.conf", "SUSPEND = true\n");
  BOOST_TEST(run("config_val -check") == "WARNING: pool.conf, line 1: SUSPEND has no effect in Troupe\n[0]");
  folder.write("pool.conf", "CERTIFICATE_MAPFILE = /map\n");
  BOOST_TEST(run("config_val -check").ends_with("who has access\n[1]"));
}

BOOST_AUTO_TEST_CASE(config_val_checks_values_and_creates_nothing) {
  const std::string start = fmt::format("LOCAL_DIR = {}/node\n", folder.path().native());
  for (const std::string slip :
       {"JOB_TRANSFORM_A = SETT X 1\nJOB_TRANSFORM_NAMES = A", "SUBMIT_REQUIREMENT_NAMES = Absent",
        "SCHEDD.SUBMIT_REQUIREMENT_A = 1 +\nSUBMIT_REQUIREMENT_NAMES = A",
        "NUM_CPUS = many\nuse ROLE : Personal"}) {
    folder.write("pool.conf", start + slip);
    const std::string said = run("config_val -check");
    BOOST_TEST((said.starts_with("ERROR: pool.conf, line 2") && said.ends_with("[1]")), said);
  }
  folder.write("other.conf",
               start + "use ROLE : Personal\nJOB_TRANSFORM_NAMES = A\nJOB_TRANSFORM_A = SET X 1");
  BOOST_TEST(run("config_val -check -root-config other.conf") == "[0]");
  BOOST_TEST(!std::filesystem::exists(folder / "node"));
}

BOOST_AUTO_TEST_CASE(version_names_the_platform) {
  folder.write("pool.conf", "");
  BOOST_TEST(run("version -opsys") == "LINUX\n[0]");
  BOOST_TEST(run("version -arch") == run("config_val ARCH"));
  BOOST_TEST(run("-version") == run("version"));
}

BOOST_AUTO_TEST_CASE(submit_dag_keeps_its_flags_beside_an_inserted_file) {
  folder.write("pool.conf", "");
  folder.write("a.sub", "executable = /bin/true\nqueue\n");
  folder.write("w.dag", "JOB A a.sub\n");
  folder.write("more", "notification = Never\n");
  BOOST_TEST(run("submit_dag -no_submit -notification Error -insert_sub_file more w.dag").ends_with("[0]"));
  BOOST_TEST(run("submit -dry-run - w.dag.condor.sub").find("JobNotification = 3\n") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(wait_on_what_is_already_logged) {
  for (const job_id job : {job_id{1, 0}, job_id{1, 1}, job_id{2, 0}}) log(job, submitted{"<h>", "", ""});
  log({1, 0}, terminated{});
  log({1, 1}, aborted{});
  log({2, 0}, held{});
  BOOST_TEST(run("wait job.log 1") == "All jobs done.\n[0]");
  BOOST_TEST(run("wait -status job.log 1.1") == "1.1.0 submitted\n1.1.0 aborted\nAll jobs done.\n[0]");
  BOOST_TEST(run("wait -num 2 job.log") == "Specifed number of jobs (2) done.\n[0]");
  BOOST_TEST(run("wait -event-id 12 job.log") == "Got 1 events of id 12\n[0]");
  BOOST_TEST(run("wait -all -echo job.log -1") == folder.read("job.log") + "[0]");
  BOOST_TEST(run("wait -wait 1 job.log") == "Time expired.\n[1]");
  BOOST_TEST(run("wait absent.log") == "ERROR: Couldn't open absent.log: No such file or directory\n[1]");
  BOOST_TEST(run("wait job.log 1.2.3.4") == "ERROR: Couldn't understand job number: 1.2.3.4\n[1]");
}

BOOST_AUTO_TEST_CASE(wait_follows_a_growing_log) {
  log({1, 0}, submitted{});
  testing::child_process command = start("wait -status job.log");
  command.await_output("submitted");  // It flushes when it reaches the log's end.
  log({1, 0}, terminated{});
  const testing::outcome result = command.finish();
  BOOST_TEST(result.out == "1.0.0 submitted\n1.0.0 completed\nAll jobs done.\n");
  BOOST_TEST(result.status == 0);
}

BOOST_AUTO_TEST_CASE(wait_on_a_log_that_an_editor_saved) {
  log({1, 0}, submitted{});
  log({1, 0}, aborted{});
  std::string text = folder.read("job.log");
  text.pop_back();
  folder.write("job.log", text);
  BOOST_TEST(run("wait job.log") == "All jobs done.\n[0]");
  std::ranges::replace(text, '\n', '\r');
  folder.write("job.log", text);
  BOOST_TEST(run("wait job.log").find("carriage return") != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()
