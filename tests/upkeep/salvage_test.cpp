// `troupe store check`, on stores that real nodes wrote.
#include <leveldb/db.h>

#include "actors/queue/state/keys.hpp"
#include "actors/queue/workflow/journal.hpp"
#include "actors/upkeep/store_check.hpp"
#include "tests/servers/site.hpp"
#include "tests/upkeep/trees.hpp"

using namespace troupe;
using namespace troupe::testing;
namespace fs = std::filesystem;
namespace keys = actors::queue::keys;
namespace upkeep = actors::upkeep;

BOOST_AUTO_TEST_SUITE(salvage)

/// A copy of the stored spool of format 2, whose jobs tests/system/upgrade_test.cpp lists. A cluster's serial
/// is its id.
struct stored_node {
  stored_node() { fs::copy(STORED_SPOOLS "/format_2", node.spool, fs::copy_options::recursive); }

  /// An empty value erases the record.
  void overwrite(const std::string& key, const std::string& value) const {
    leveldb::DB* opened = nullptr;
    BOOST_REQUIRE(leveldb::DB::Open({}, node.spool / "store", &opened).ok());
    const std::unique_ptr<leveldb::DB> raw(opened);
    BOOST_REQUIRE((value.empty() ? raw->Delete({}, key) : raw->Put({}, key, value)).ok());
  }

  /// The check finds damage and changes nothing; the salvage keeps the original and leaves a sound store.
  upkeep::salvage_report salvaged() const {
    const auto before = tree_of(node.spool / "store");
    BOOST_TEST(!upkeep::check_store(node.spool).faults.empty());
    upkeep::salvage_report report = upkeep::salvage(node);
    BOOST_TEST((tree_of(report.kept / "store") == before));
    BOOST_TEST(read_file(report.kept / "lost.txt") == fmt::format("{}\n", fmt::join(report.losses, "\n")));
    BOOST_TEST(fmt::to_string(fmt::join(upkeep::check_store(node.spool).faults, "\n")) == "");
    return report;
  }

  scratch_folder folder;
  upkeep::state_folders node{folder.path(), folder / "spool"};
};

BOOST_AUTO_TEST_CASE(each_lost_record_costs_what_rests_on_it_and_is_named) {
  using keys::kind;
  struct row {
    std::string key;
    std::string value;
    std::string loss;
    int jobs;
    int past_jobs;
  };
  for (const auto& [key, value, loss, jobs, past_jobs] : std::vector<row>{
           {keys::job(2, 2), "", "job(s) 2.2 of daemon are lost", 4, 5},
           {keys::job(2, 3), "junk", "job(s) 2.3 of daemon are lost", 4, 5},
           {keys::numbered(kind::cluster, 2), "", "job(s) 2.0, 2.2-3 of daemon are lost", 2, 4},
           {keys::numbered(kind::cluster, 1), "junk", "job(s) 1.0-2 of daemon have ended, but", 5, 2},
           {keys::numbered(kind::history, 5), "", "job(s) 4.0 of daemon have ended, but", 5, 4},
           {keys::history_index({4, 0}, 5), "", "missing from its indexes", 5, 5},
           {keys::extended(keys::owner_history("daemon"), 5), "junk", "missing from its indexes", 5, 5},
           {keys::job(1, 0), "junk", "1 record(s) of jobs", 5, 5},
           {keys::numbered(kind::stage, 2), "-", "1 record(s) of submissions", 5, 5},
           {keys::first(kind::counters), "", "counters are lost", 5, 5},
           {actors::queue::journal_key(3, 0), "junk", "workflow 3 has lost its plan", 4, 5},
           {actors::queue::journal_key(3, 1), "", "workflow 3 has lost the later part", 5, 5},
           {keys::numbered(kind::command, 9), "junk", "unfinished commands", 5, 5},
           {"Aadaemon@example.org", "junk", "users' priorities", 5, 5},
           {"Nnjunk", "junk", "nodes or invitations", 5, 5},
           {"I", "junk", "the servers' ids", 5, 5}}) {
    BOOST_TEST_CONTEXT(loss) {
      const stored_node stored;
      stored.overwrite(key, value);
      const upkeep::salvage_report report = stored.salvaged();
      BOOST_TEST(holds(fmt::to_string(fmt::join(report.losses, "\n")), loss));
      BOOST_TEST(report.contents.jobs == jobs);
      BOOST_TEST(report.contents.past_jobs == past_jobs);
      BOOST_TEST(report.next_cluster > 5);
    }
  }
}

BOOST_AUTO_TEST_CASE(damage_anywhere_in_a_table_leaves_a_sound_store) {
  for (std::size_t percent = 5; percent < 100; percent += 18) {
    for (const bool cuts : {false, true}) {
      const stored_node stored;
      const fs::path table = largest_file(stored.node.spool / "store", ".ldb");
      change_bytes(table, [&](std::string& bytes) {
        const std::size_t at = bytes.size() * percent / 100;
        cuts ? bytes.resize(at) : void(bytes[at] ^= 1);
      });
      BOOST_TEST(holds(fmt::to_string(fmt::join(stored.salvaged().losses, "\n")), table.native()));
    }
  }
}

BOOST_AUTO_TEST_CASE(without_its_bookkeeping_a_store_loses_no_job) {
  for (const char* name :
       {"store/CURRENT", "store/MANIFEST-000007", "store.acknowledged", "store/000008.ldb"}) {
    const stored_node stored;
    const fs::path file = stored.node.spool / name;
    fs::resize_file(file, file.extension() == ".ldb" ? fs::file_size(file) - 60 : 0);
    const upkeep::salvage_report report = stored.salvaged();
    BOOST_TEST((report.contents.jobs == 5 && report.contents.past_jobs == 5), name);
  }
}

BOOST_FIXTURE_TEST_CASE(a_sound_store_and_a_newer_one_stay_byte_for_byte, stored_node) {
  const auto sound = tree_of(node.spool);
  BOOST_TEST(upkeep::salvage(node).losses.empty());
  BOOST_TEST((tree_of(node.spool) == sound));

  overwrite("!format", "3");
  pool site({.personal = true});
  site.copy_in(folder.path());
  const auto before = tree_of(site / "spool");
  for (const char* line : {"node", "store check", "store check --salvage", "backup copy"}) {
    BOOST_TEST(refused(site.run(fmt::format("_CONDOR_SPOOL=$HOME/spool troupe {}", line)), "has format 3"));
    BOOST_TEST((tree_of(site / "spool") == before), line);
  }
  BOOST_TEST(site.output("ls") == "node.lock\nspool\n");

  // Even when it is damaged as well.
  fs::remove(node.spool / "store/CURRENT");
  const auto damaged = tree_of(node.spool);
  BOOST_CHECK_THROW(upkeep::salvage(node), input_error);
  BOOST_TEST((tree_of(node.spool) == damaged));
}

BOOST_AUTO_TEST_CASE(a_node_runs_on_after_losing_a_commit_in_the_middle) {
  pool site;
  for (const char* name : {"first", "second", "third"})
    site.submit(fmt::format("{}+Note = \"the {} one\"", held_jobs, name));
  BOOST_TEST(refused(site.run("troupe store check --salvage"), "a node is running"));
  site.kill_family();
  change_bytes(largest_file(site.local_dir() / "spool/store", ".log"),
               [](std::string& log) { log.at(log.find("the second one")) ^= 1; });
  BOOST_TEST(refused(site.run("condor_master -f"), "troupe store check --salvage"));
  BOOST_TEST(refused(site.run("troupe backup copy"), "is damaged"));
  BOOST_TEST(refused(site.run("troupe store check"), "is damaged"));

  const std::string said = site.output("troupe store check --salvage");
  BOOST_TEST(holds(said, "is damaged in 1 place(s)"));
  BOOST_TEST(holds(said, "Salvaged 2 jobs"));
  site.start_node();
  BOOST_TEST(site.output("condor_q -af:j Note; condor_release -all > /dev/null") ==
             "1.0 the first one\n3.0 the third one\n");
  await_output(site, "condor_history -af ExitCode", "0\n0\n");
  BOOST_TEST(site.submit(held_jobs) == "10004.0");
  BOOST_TEST(holds(site.output("troupe store check"), "sound"));
}

BOOST_AUTO_TEST_CASE(moves_workflows_and_retries_leave_stores_that_check) {
  two_servers site;
  site.east.submit(std::string(held_jobs) + "queue 4");
  site.east.output("troupe move 100.0 100.1 --to west@lab; condor_rm 100.2");
  site.west.output("troupe move 100.0 --to east@lab; condor_release 100.1");
  site.west.await("terminated", "100.1");
  site.east.write("flow.dag", "JOB a {\nexecutable = /bin/false\nmax_retries = 1\n}\nRETRY a 1\n");
  site.east.output("condor_submit_dag flow.dag");
  site.east.await("terminated", "200.0");
  BOOST_TEST(holds(site.east.output("troupe store check"), "2 jobs in the queue and 4 in history"));
  BOOST_TEST(holds(site.west.output("troupe store check"), "0 jobs in the queue and 1 in history"));
}

BOOST_AUTO_TEST_SUITE_END()
