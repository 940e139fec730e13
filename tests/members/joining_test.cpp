// Invitations, joins and revocations between real nodes.
#include <csignal>

#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;
namespace fs = std::filesystem;

BOOST_AUTO_TEST_SUITE(joining)

/// A machine with no configuration at all, whose files lie in the manager's working folder.
class newcomer {
public:
  newcomer(const pool& manager, const std::string& name, int index = 1)
      : manager_(manager), home_(manager / name), index_(index) {
    manager.output("mkdir -p " + name + "/troupe/log");
  }

  fs::path local_dir() const { return home_ / "troupe"; }
  outcome run(const std::string& line) const { return child_process(command(line)).finish(); }
  const std::string& id() const { return id_; }

  void start(const std::string& arguments = "") {
    node_.emplace(command("exec troupe node " + arguments));
    const auto answers = [&] { return run("troupe token --list").status == 0; };
    const auto listens = [&] { return fs::exists(local_dir() / "gateway.sock") && answers(); };
    if (!await_in_folder(local_dir() / "log", listens, &node_->process()))
      throw std::runtime_error("the node did not start: " + node_->finish().err);
    const std::string facts = net::http_client(local_dir() / "gateway.sock").send({.path = "/v1/node"}).body;
    const auto at = facts.find(R"("id":")") + 6;
    id_ = facts.substr(at, facts.find('"', at) - at);
  }

  void stop() {
    node_->process().signal(SIGTERM);
    BOOST_TEST(node_->finish().status == 0);
    node_.reset();
  }

  void await_revocation_of(const newcomer& other) const {
    await_in_folder(local_dir() / "identity",
                    [&] { return bool(holds(read_file(local_dir() / "identity/revoked"), other.id())); });
  }

private:
  invocation command(const std::string& line) const {
    invocation call = manager_.command(line);
    call.environment.erase("CONDOR_CONFIG");
    call.environment["XDG_STATE_HOME"] = home_;
    call.environment["_CONDOR_SCHEDD_INDEX"] = std::to_string(index_);
    return call;
  }

  const pool& manager_;
  fs::path home_;
  int index_;
  std::optional<child_process> node_;
  std::string id_;
};

std::string invite(const pool& manager, const std::string& arguments) {
  return std::string(trim(manager.output("troupe invite " + arguments)));
}

void await_log(const pool& manager, const std::string& log, const std::string& text) {
  const fs::path file = manager.local_dir() / "log" / log;
  await_in_folder(file.parent_path(), [&] { return fs::exists(file) && holds(read_file(file), text); });
}

BOOST_AUTO_TEST_CASE(one_pasted_line_makes_a_node_that_remembers_its_invitation) {
  pool manager({.knobs = "SCHEDD_INDEX = 0"});
  const outcome invited = manager.run("troupe invite --roles SCHEDD --uid-domain lab.example");
  BOOST_TEST(split_list(invited.out).size() == 1U);
  BOOST_TEST(holds(invited.err, "troupe node --join " + invited.out));
  newcomer user(manager, "user");
  user.start("--join " + invited.out);
  const std::string first_id = user.id();
  user.stop();
  user.start();
  BOOST_TEST(user.id() == first_id);

  await_log(manager, "RegistryLog", first_id + ") is up");
  const auto row = split_list(manager.output("troupe nodes | grep " + first_id));
  BOOST_TEST((row.at(2) == "SCHEDD" && row.at(3) == "-"));
  BOOST_TEST(holds(user.run("troupe nodes").out, "COLLECTOR,NEGOTIATOR,SCHEDD,STARTD"));
  BOOST_TEST(holds(user.run("condor_status -pool 127.0.0.1 -af Cpus").out, "4"));
  BOOST_TEST(holds(
      user.run("cd; echo 'executable = /bin/true\nhold = true\nqueue' | condor_submit -; condor_q -af User")
          .out,
      "@lab.example"));
  BOOST_TEST(refused(user.run("troupe invite --roles STARTD"), "not a pool's manager"));
  for (const fs::path& key :
       {user.local_dir() / "identity/node.key", manager.local_dir() / "identity/authority.key"})
    BOOST_TEST((fs::status(key).permissions() == fs::perms{0600}));
  user.stop();
  BOOST_TEST(refused(user.run("_CONDOR_DAEMON_LIST=STARTD troupe node"), "invited as SCHEDD alone"));
}

BOOST_AUTO_TEST_CASE(a_failed_join_names_its_cause) {
  pool manager;
  newcomer machine(manager, "machine");
  const newcomer late(manager, "late");
  const std::string code = invite(manager, "--roles STARTD");
  BOOST_TEST(refused(late.run("troupe node --join x" + code), "mistyped"));

  manager.stop_node();
  BOOST_TEST(refused(late.run("_CONDOR_JOIN_TIMEOUT=0 troupe node --join " + code), "unreachable"));
  manager.start_node();
  machine.start("--join " + code);
  BOOST_TEST(holds(machine.run("condor_q").out, "-- Schedd: "));  // It is given the manager's.
  BOOST_TEST(refused(late.run("troupe node --join " + code), "has been used"));
  await_log(manager, "RegistryLog", "has been used");

  const std::string of_the_old_pool = invite(manager, "--roles STARTD");
  machine.stop();
  manager.stop_node();
  for (const char* file : {"node.pem", "authority.key"}) fs::remove(manager.local_dir() / "identity" / file);
  manager.start_node();
  BOOST_TEST(refused(late.run("troupe node --join " + of_the_old_pool), "another pool"));
  await_log(manager, "GatewayLog", "another pool");
  BOOST_TEST(refused(machine.run("troupe node --join " + invite(manager, "--roles STARTD")), "another pool"));
}

BOOST_AUTO_TEST_CASE(a_revocation_reaches_a_node_that_was_down) {
  pool manager({.knobs = "SCHEDD_INDEX = 0"});
  const std::string code = invite(manager, "--roles SCHEDD --uses 3");
  std::array<newcomer, 3> nodes{{{manager, "victim", 1}, {manager, "present", 2}, {manager, "absent", 3}}};
  auto& [victim, present, absent] = nodes;
  for (newcomer& each : nodes) {
    each.start("--join " + code);
    await_log(manager, "RegistryLog", each.id() + ") is up");
  }
  absent.stop();
  manager.output("troupe nodes --revoke " + victim.id());
  present.await_revocation_of(victim);
  absent.start();
  absent.await_revocation_of(victim);
  manager.kill_node();
  manager.start_node();
  BOOST_TEST(holds(manager.output("troupe nodes | grep " + victim.id()), "revoked"));
}

BOOST_AUTO_TEST_CASE(the_example_runs_a_job_on_each_execute_node) {
  const pool user({.personal = true});
  user.copy_in(TROUPE_EXAMPLES "/pool");
  BOOST_TEST(holds(user.output("TMPDIR=$PWD ./pool.sh"), "Job 0 ran on east\nJob 1 ran on west\n"));
  BOOST_TEST(user.output("ls") == "README.md\npool.sh\nwhere.sub\n");
}

BOOST_AUTO_TEST_SUITE_END()
