// `troupe backup` and `troupe restore` on real nodes.
#include <sys/stat.h>
#include <unistd.h>

#include "actors/upkeep/manifest.hpp"
#include "runtime/system/codec.hpp"
#include "tests/servers/site.hpp"
#include "tests/upkeep/trees.hpp"

using namespace troupe;
using namespace troupe::testing;
namespace fs = std::filesystem;

BOOST_AUTO_TEST_SUITE(backups)

constexpr const char* queue_and_history =
    "condor_q -allusers -af:j JobStatus; condor_history -af:j JobStatus";

void wipe(const pool& site) {
  for (const char* name : {"spool", "identity", "token.key", "token.list"})
    fs::remove_all(site.local_dir() / name);
}

/// A running node with a job in history, a spooled job that is held, and its backup in `copy`.
struct backed_up_pool {
  backed_up_pool() {
    run_job(site, "executable = /bin/true");
    site.write("input", "kept\n");
    site.output("condor_submit -spool",
                "executable = /bin/cat\ninput = input\noutput = out\nhold = true\nqueue\n");
    fs::remove(site / "input");
    site.output("troupe token $(id -un); troupe backup copy");
  }

  pool site;
};

BOOST_FIXTURE_TEST_CASE(a_lost_node_comes_back_with_its_jobs_files_and_keys, backed_up_pool) {
  const auto identity = tree_of(site.local_dir() / "identity");
  const std::string tokens = site.output("troupe token --list");
  BOOST_TEST(site.output("find copy -perm /077") == "");
  BOOST_TEST(holds(site.output("troupe store check copy"), "The backup is sound"));
  BOOST_TEST(site.submit(held_jobs) == "3.0");
  site.kill_family();
  wipe(site);

  BOOST_TEST(holds(site.output("troupe restore copy"), "1 job in the queue and 1 in history"));
  BOOST_TEST((tree_of(site.local_dir() / "identity") == identity));
  site.start_node();
  BOOST_TEST(site.output(queue_and_history) == "2.0 5\n1.0 4\n");
  BOOST_TEST(site.output("troupe token --list") == tokens);
  BOOST_TEST(site.submit(held_jobs) == "10003.0");
  site.output("condor_release 2");
  await_output(site, "condor_q 2 -af JobStatus", "4\n");
  BOOST_TEST(site.output("condor_transfer_data 2 > /dev/null; cat out") == "kept\n");
}

BOOST_FIXTURE_TEST_CASE(what_is_replaced_is_kept_and_its_ids_epochs_and_revocations_stand, backed_up_pool) {
  site.output("condor_release 2; troupe token --revoke-user $(id -un)");
  const std::int64_t last_event = site.await("terminated", "2.0").seq;
  const std::string tokens = site.output("troupe token --list");
  BOOST_TEST(site.submit(held_jobs) == "3.0");
  BOOST_TEST(refused(site.run("troupe restore --replace copy"), "a node is running"));
  site.stop_node();
  const auto before = tree_of(site.local_dir());
  const auto store_before = tree_of(site.local_dir() / "spool/store");
  BOOST_TEST(refused(site.run("troupe restore copy"), "--replace"));
  BOOST_TEST((tree_of(site.local_dir()) == before));

  const std::string kept = split_list(site.output("troupe restore --replace copy")).back();
  BOOST_TEST((tree_of(kept + "/store") == store_before));
  site.start_node();
  BOOST_TEST(site.output(queue_and_history) == "2.0 5\n1.0 4\n");
  BOOST_TEST(site.attribute("2.0", "NumShadowStarts") == "1");
  BOOST_TEST(site.submit(held_jobs) == "4.0");
  BOOST_TEST(site.output("troupe token --list") == tokens);
  auto feed = std::get<net::websocket_reader>(net::websocket_reader::open(
      site.socket(), {.path = "/v1/events", .query = {{"after", std::to_string(last_event)}}}));
  BOOST_TEST(holds(feed.read(patience).value(), "behind"));
}

BOOST_FIXTURE_TEST_CASE(a_restored_manager_tells_of_later_revocations, two_servers) {
  const std::string id = classad::parse_json_ad(west.request({.path = "/v1/node"}).body).string("id").value();
  manager.output("troupe backup copy; troupe nodes --revoke " + id);
  await_output(manager, fmt::format("cat {}/identity/revoked", manager.local_dir().native()), id + "\n");
  manager.stop_node();
  manager.output("troupe restore --replace copy");
  manager.start_node();
  BOOST_TEST(holds(manager.output("troupe nodes | grep " + id), "revoked"));
  const pool later(member("STARTD", ""));
  BOOST_TEST(read_file(later.local_dir() / "identity/revoked") == id + "\n");
}

BOOST_FIXTURE_TEST_CASE(a_store_that_cannot_even_be_read_is_replaced, backed_up_pool) {
  site.stop_node();
  const fs::path store = site.local_dir() / "spool/store";
  site.output(fmt::format("mkdir {}/000099.log", store.native()));
  BOOST_TEST(holds(site.output("troupe restore --replace copy"), "are not known"));
  site.output(fmt::format("rm -r {0}; touch {0}", store.native()));
  BOOST_TEST(holds(site.output("troupe restore --replace copy"), "1 job in the queue"));
}

BOOST_FIXTURE_TEST_CASE(a_folder_that_will_not_do_is_refused_with_the_cause, backed_up_pool) {
  BOOST_TEST(refused(site.run("mkdir here; cd here; troupe backup ."), "new folder inside it"));
  BOOST_TEST(refused(site.run("ln -s nowhere link; troupe backup link"), "exists"));
  BOOST_TEST(refused(site.run("troupe backup ''"), "name of a folder"));
  BOOST_TEST(refused(site.run("rm copy/manifest; troupe store check copy"), "not a whole backup"));
  BOOST_TEST(site.output("ls | grep -c unfinished; true") == "0\n");
}

BOOST_FIXTURE_TEST_CASE(a_damaged_backup_changes_nothing, backed_up_pool) {
  site.stop_node();
  const auto before = tree_of(site.local_dir());
  const auto flip = [](std::string& bytes) { bytes.back() ^= 1; };
  for (const auto& [name, bytes] : tree_of(site / "copy")) {
    if (bytes.empty()) continue;
    change_bytes(site / "copy" / name, flip);
    BOOST_TEST(refused(site.run("troupe restore --replace copy"), name));
    change_bytes(site / "copy" / name, flip);
  }
  fs::remove(site / "copy/local/token.key");
  BOOST_TEST(refused(site.run("troupe store check copy"), "token.key is missing"));
  BOOST_TEST(refused(site.run("troupe restore --replace ."), "not a whole backup"));
  site.write("copy/manifest", "troupe-backup 2 anything\n");
  BOOST_TEST(refused(site.run("troupe restore --replace copy"), "newer Troupe"));
  BOOST_TEST((tree_of(site.local_dir()) == before));
}

BOOST_AUTO_TEST_CASE(a_manifest_names_nothing_outside_a_nodes_state) {
  const scratch_folder backup;
  for (const char* path : {"spool/jobs/../../x", "/x", "local/troupe.conf", "spool/jobs/link/x"}) {
    actors::upkeep::manifest listed;
    listed.entries = {
        {"spool/jobs", {.mode = S_IFDIR}}, {"spool/jobs/link", {.mode = S_IFLNK}}, {path, {.mode = S_IFREG}}};
    listed.write(backup.path());
    BOOST_CHECK_THROW(actors::upkeep::manifest::read(backup.path()), input_error);
  }
}

BOOST_FIXTURE_TEST_CASE(a_restore_that_was_cut_short_keeps_the_node_down_until_it_is_repeated,
                        backed_up_pool) {
  BOOST_TEST(site.submit(held_jobs) == "3.0");
  site.stop_node();
  const fs::path spool = site.local_dir() / "spool";
  const std::vector<std::pair<std::string, std::string>> renames{{spool / "store", spool / "aside"},
                                                                 {spool / "jobs", spool / "not yet"}};
  replace_file(spool / "store.exchange", encode(renames));
  fs::rename(spool / "store", spool / "aside");
  BOOST_TEST(refused(site.run("condor_master -f"), "cut short"));
  BOOST_TEST(holds(site.output("troupe restore --replace copy"), "go on from 4."));
}

BOOST_FIXTURE_TEST_CASE(a_backup_never_replaces_another_and_follows_no_link, backed_up_pool) {
  BOOST_TEST(refused(site.run("troupe backup copy"), "exists"));
  const std::string spool = site.attribute("2.0", "Iwd");
  BOOST_TEST(refused(site.run(fmt::format("troupe backup {}/inside", spool)), "lies inside"));
  const std::string listing = fmt::format("cd {}; stat -c '%N %a %s %Y' link sparse 'odd\nname'", spool);
  site.output(
      fmt::format("cd {}; ln -s $HOME link; mkfifo pipe; truncate -s 3M sparse; mkdir -m 500 'odd\nname'; "
                  "touch -h -d 2020-02-02 *; mkdir -p $(seq -s / 210)",
                  spool));
  const std::string before = site.output(listing);
  site.stop_node();
  const outcome made = site.run("mkdir empty; troupe backup empty/");
  BOOST_TEST(made.status == 0);
  BOOST_TEST(holds(made.err, "pipe is left out"));
  BOOST_TEST(holds(made.err, "its path is too long"));
  wipe(site);
  BOOST_TEST(holds(site.output("troupe restore --next-id 50 empty"), "go on from 50."));
  BOOST_TEST(site.output(listing) == before);
}

BOOST_AUTO_TEST_CASE(a_job_that_saves_all_the_time_goes_on_from_a_whole_checkpoint) {
  pool site;
  intercom line(site);
  const std::string job = site.submit(
      "getenv = HOME\ncheckpoint_exit_code = 85\nshould_transfer_files = YES\ntransfer_checkpoint_files = a, "
      "b",
      "[ -e $HOME/restored ] && cmp a b && exit 0\n"
      "echo >> a; echo >> b; n=$(wc -l < a); [ $n = 2 ] && echo > $HOME/said; [ $n -lt 300 ] && exit 85\n"
      "read line < $HOME/told");
  line.said.read_line();
  const outcome made = site.run("troupe backup copy");
  BOOST_TEST_REQUIRE(made.status == 0, made.err);
  site.kill_family();
  wipe(site);
  site.output("troupe restore copy; touch restored");
  site.start_node();
  // It may outrun every round, and then the backup must have said so.
  const bool was_missed = holds(made.err, "a job needs it");
  await_output(site, fmt::format("condor_q {0} -af JobStatus; condor_history {0} -af ExitCode", job),
               was_missed ? "5\n" : "0\n");
}

BOOST_AUTO_TEST_CASE(a_checkpoint_at_rest_is_kept_and_a_missing_one_is_named) {
  pool site;
  intercom line(site);
  site.submit(
      "getenv = HOME\ncheckpoint_exit_code = 85\nshould_transfer_files = YES\noutput = out$(Process)\nqueue "
      "2",
      "[ -e $HOME/restored ] && exec cat state\n[ -e state ] || { echo saved > state; exit 85; }\n" +
          std::string(report_and_wait));
  line.said.read_line();
  line.said.read_line();
  const std::string lost = site.attribute("1.1", "CheckpointName");
  fs::remove_all(site.local_dir() / "spool/jobs" / site.user().name / "checkpoints" / lost);
  const outcome made = site.run("troupe backup copy");
  BOOST_TEST(holds(made.err, lost + " is left out"));
  BOOST_TEST(!holds(made.err, "/1.0-"));
  site.kill_family();
  wipe(site);
  site.output("troupe restore copy; touch restored");
  site.start_node();
  await_output(site, "condor_history -af:j ExitCode", "1.0 0\n");
  BOOST_TEST(site.read("out0") == "saved\n");
}

BOOST_AUTO_TEST_CASE(a_backup_amid_short_jobs_has_each_job_once) {
  pool site;
  site.submit("executable = /bin/true\nqueue 300");
  site.await("terminated");
  site.output("troupe backup copy; troupe store check");
  site.kill_family();
  site.output("troupe restore --replace copy");
  site.start_node();
  await_output(site, "condor_q -af ProcId", "");
  BOOST_TEST(site.output("condor_history -af ProcId | sort -n") == site.output("seq 0 299"));
}

BOOST_AUTO_TEST_CASE(the_manager_tells_a_restored_server_of_later_ids) {
  two_servers site;
  BOOST_TEST(site.west.submit(held_jobs) == "17.0");
  site.west.output("troupe backup copy");
  BOOST_TEST(site.west.submit(held_jobs) == "117.0");
  // A server reports its highest id when it meets the manager.
  site.west.stop_node();
  site.await_servers("east@lab\n");
  site.west.start_node();
  site.await_servers("east@lab\nwest@lab\n");
  site.stop_west();
  wipe(site.west);
  site.west.output("troupe restore --next-id 18 copy");
  site.west.start_node();
  BOOST_TEST(site.west.submit(held_jobs) == "217.0");
}

BOOST_AUTO_TEST_CASE(only_root_copies_a_node_with_root_and_users_get_their_files_back) {
  if (::geteuid() != 0) return fmt::print("skipped: a backup of a node with root, which needs root\n");
  pool site({.with_root = true});
  const auto as_root = [&](const std::string& line) {
    invocation call = site.command(line);
    call.user.reset();
    return child_process(call).finish();
  };
  site.output("condor_submit -spool", std::string(held_jobs) + "queue\n");
  const std::string listing = fmt::format(
      "cd {}; find spool/jobs identity token.key -printf '%p %u %g %m\\n' | sort", site.local_dir().native());
  const std::string before = as_root(listing).out;
  BOOST_TEST(holds(before, site.user().name));
  for (const char* line : {"troupe backup mine", "troupe store check", "troupe store check --salvage"})
    BOOST_TEST(refused(site.run(line), "belongs to root"));
  BOOST_TEST(as_root("troupe backup copy").status == 0);
  BOOST_TEST(site.run("ls copy").status != 0);
  site.stop_node();
  wipe(site);
  BOOST_TEST(as_root("troupe restore copy").status == 0);
  BOOST_TEST(as_root(listing).out == before);
}

BOOST_AUTO_TEST_SUITE_END()
