// A real node and a real PostgreSQL.
#include "tests/mirror/postgres/server.hpp"
#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(mirror)

constexpr const char* idle_jobs = "executable = /bin/true\nrequirements = false\n";

struct mirrored_node {
  std::string log() const { return read_file(site.local_dir() / "log/SchedLog"); }
  void await_log(std::string_view text) const {
    await_in_folder(site.local_dir() / "log", [&] { return log().find(text) != std::string::npos; });
  }

  test_database database;
  pool site{{.knobs = database.knob() + "SCHEDD_NAME = one@example"}};
};

BOOST_FIXTURE_TEST_CASE(each_change_lands_once_across_crashes_of_both_sides, mirrored_node) {
  postgres_server& server = postgres_server::shared();
  for (int round = 1; round <= 3; ++round) {
    site.submit(std::string(idle_jobs) + "queue 300");
    run_job(site, "executable = /bin/true");
    database.await("SELECT count(*) FROM jobs WHERE status = 1", "300");
    // No page can commit, so the crashes find all of the removal still to be mirrored.
    if (round == 2) database.ask("BEGIN; LOCK mirrors");
    site.output("condor_rm -all");
    if (round != 1) site.kill_family();
    server.crash();
    if (round != 1) site.start_node();
    server.start();
    database.reconnect();
    database.await_counts(0, 301L * round);
  }
  database.await("SELECT count(*), (SELECT sum(runs) FROM usage) FROM runs WHERE outcome = 'terminated'",
                 "3|3");
}

BOOST_FIXTURE_TEST_CASE(a_stuck_database_holds_up_neither_the_queue_nor_a_stop, mirrored_node) {
  database.await_counts(0, 0);
  database.ask("BEGIN; LOCK jobs, history, mirrors");
  run_job(site, "executable = /bin/true");
  BOOST_TEST(site.stop_node().status == 0);
  database.ask("ROLLBACK");
  site.start_node();
  database.await_counts(0, 1);
}

BOOST_FIXTURE_TEST_CASE(nodes_shows_the_lag_and_the_fault, mirrored_node) {
  database.await("SELECT events_behind, in_snapshot, lag < '1 min' FROM mirror_lag", "0|f|t");
  BOOST_TEST(holds(site.output("troupe nodes"), " lag "));
  postgres_server::shared().crash();
  site.submit(std::string(idle_jobs) + "queue 5");
  await_log("The mirror cannot write");
  BOOST_TEST(holds(site.output("troupe nodes"), " s, 5 events; "));
  BOOST_TEST(holds(site.output("troupe nodes --json"), R"("lag_events":5)"));
  postgres_server::shared().start();
  await_log("The mirror writes to its database again");
}

BOOST_FIXTURE_TEST_CASE(dropped_tables_are_filled_again, mirrored_node) {
  run_job(site, "executable = /bin/true");
  database.await_counts(0, 1);
  database.ask("DROP TABLE mirrors, mirror_schema, jobs, history, runs, usage CASCADE");
  site.submit(idle_jobs);
  database.await_counts(1, 1);
}

BOOST_AUTO_TEST_CASE(a_user_s_name_may_have_the_server_s_domain) {
  test_database database;
  pool site({.knobs = database.knob() + "UID_DOMAIN = lab.example"});
  site.submit(std::string(idle_jobs) + "queue 2");
  site.output("troupe rm 1.1");
  database.await_counts(1, 1);
  const std::string& owner = site.user().name;
  for (const auto& [command, found] : {std::pair{"q", "0\n"}, {"history", "1\n"}}) {
    BOOST_TEST(site.output(fmt::format("troupe {} {}@LAB.example --mirror -af ProcId", command, owner)) ==
               found);
    for (const std::string& other : {owner + "@elsewhere.example", to_upper(owner) + "@lab.example"})
      BOOST_TEST(site.output(fmt::format("troupe {} {} --mirror -af ProcId", command, other)) == "");
  }
}

BOOST_AUTO_TEST_CASE(the_password_shows_nowhere) {
  const test_database database;
  // The database is named as the password is, so that libpq's message has it.
  const std::string password = postgres_server::password;
  pool site({.knobs = "MIRROR_DATABASE_URL = " + postgres_server::shared().url(password)});
  await_in_folder(site.local_dir() / "log", [&] {
    return read_file(site.local_dir() / "log/SchedLog").find("does not exist") != std::string::npos;
  });
  const outcome shown = site.run("troupe nodes; condor_status -any -long; cat $(condor_config_val LOG)/*");
  BOOST_TEST(holds(shown.out, R"(database "***" does not exist)"));
  BOOST_TEST((shown.out + shown.err).find(password) == std::string::npos);

  site.stop_node();
  const outcome start =
      site.run("_CONDOR_MIRROR_DATABASE_URL=postgresql://u:" + password + "%@localhost/d condor_master -f");
  BOOST_TEST(refused(start, "MIRROR_DATABASE_URL must read postgresql://"));
  BOOST_TEST(start.err.find(password) == std::string::npos);
}

BOOST_FIXTURE_TEST_CASE(the_queries_of_the_manual_find_rows, mirrored_node) {
  site.await_end(site.submit("executable = /bin/false\nrequest_memory = 100"));
  site.submit("executable = /bin/true\nhold = true\n+Project = \"neutrino\"");
  database.await("SELECT (SELECT count(*) FROM jobs), sum(runs) FROM usage", "1|1");
  const std::string manual = read_file(MANUAL);
  const std::string opener = "```sql\n";
  int count = 0;
  for (auto at = manual.find(opener); at != std::string::npos; at = manual.find(opener, at), ++count) {
    at += opener.size();
    const std::string query = manual.substr(at, manual.find("```", at) - at);
    BOOST_TEST(!database.ask(query).empty(), query);
  }
  BOOST_TEST(count >= 5);
}

BOOST_AUTO_TEST_SUITE_END()
