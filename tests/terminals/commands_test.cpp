// condor_ssh_to_job and condor_submit -i, on real pools.
#include <csignal>

#include "actors/gateway/token_book.hpp"
#include "tests/servers/site.hpp"
#include "tests/system/privileges.hpp"
#include "tests/terminals/user_tty.hpp"

using namespace troupe;
using namespace troupe::testing;

namespace {

constexpr const char* shell_setting =
    "should_transfer_files = YES\ngetenv = HOME\nenvironment = \"PS1=ready> COLOUR=teal\"\n";

/// A pool with the running job 1.0, which ends when it is told a line.
struct attended_job {
  explicit attended_job(const pool_options& options = {}) : site(options) {
    site.submit(shell_setting, report_and_wait);
    job_pid = talk.said.read_line();
    site.output("condor_ssh_to_job -auto-retry 1 true");
  }

  pool site;
  intercom talk{site};
  std::string job_pid;
};

std::int64_t bytes_written_by(const process_handle& writer) {
  const std::string counts = read_file(fmt::format("/proc/{}/io", writer.pid()));
  return std::stoll(counts.substr(counts.find("wchar:") + 6));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(commands)

BOOST_FIXTURE_TEST_CASE(a_command_has_the_jobs_setting_and_faithful_streams, attended_job) {
  BOOST_TEST(
      site.output(
          "condor_ssh_to_job 1.0 'echo $COLOUR $_CONDOR_JOB_PIDS; test $PWD = $_CONDOR_SCRATCH_DIR'") ==
      "teal " + job_pid + "\n");
  const outcome mixed =
      site.run("condor_ssh_to_job 1.0 'cat; echo -n bad >&2; test -t 0 || exit 7'", "a\r\n\x03\x04");
  BOOST_TEST(mixed.out == "a\r\n\x03\x04");
  BOOST_TEST(mixed.err == "bad");
  BOOST_TEST(mixed.status == 7);
  BOOST_TEST(site.run("condor_ssh_to_job 1.0 'kill -TERM $$'").status == 128 + SIGTERM);
  BOOST_TEST(site.output("troupe ssh 1 ls -d -- /") == "/\n");
  BOOST_TEST(site.output("condor_ssh_to_job 1", "echo from input\n") == "from input\n");
  BOOST_TEST(site.output("condor_ssh_to_job 1 wc -c <&-") == "0\n");
  BOOST_TEST(site.output("condor_ssh_to_job -shells /no/such,bash 1 'echo $0 $SHELL'") == "bash bash\n");
  BOOST_TEST(site.output("SHELL=/no/such condor_ssh_to_job 1 'echo $0'") == "/bin/sh\n");
  BOOST_TEST(site.output("condor_ssh_to_job -tty 1 'test -t 0 && echo tty'") == "tty\r\n");
  BOOST_TEST(site.output("condor_ssh_to_job 1 yes | head -n 1") == "y\n");

  site.output("head -c 2000001 /dev/urandom > sent; condor_ssh_to_job 1 tee /dev/stderr <sent >one 2>two");
  BOOST_TEST((site.read("one") == site.read("sent") && site.read("two") == site.read("sent")));
}

BOOST_FIXTURE_TEST_CASE(a_tty_passes_its_size_its_keys_and_the_status, attended_job) {
  user_tty user(site, "condor_ssh_to_job 1.0");
  BOOST_TEST(holds(user.await("ready>"), "Your condor job is running with pid(s) " + job_pid));
  BOOST_TEST(holds(user.enter("stty size; echo $TERM"), "24 80\r\nvt100\r\n"));

  user.type("sh -c 'trap \"stty size; exit\" WINCH; echo $$ > $HOME/said; sleep 100 & wait'\r");
  talk.said.read_line();
  user.resize(50, 132);
  user.await("50 132\r\n");
  user.await("ready>");

  user.type("sh -c 'echo $$ > $HOME/said; exec yes'\r");
  const process_handle flood = talk.said_process();
  user.type("\x03");
  user.await("ready>");
  BOOST_TEST(flood.ended());

  user.type("exit 42\r");
  BOOST_TEST(user.command().finish().status == 42);
  BOOST_TEST(user.is_cooked());
  BOOST_TEST(site.attribute("1.0", "JobStatus") == "2");
}

BOOST_FIXTURE_TEST_CASE(no_process_outlives_its_shell_its_client_or_the_job, attended_job) {
  const std::string start_daemon =
      "condor_ssh_to_job 1 'trap \"\" HUP; (setsid sleep 100 & echo $! > $HOME/said); read x < $HOME/more'";
  fifo more(site / "more");

  child_process ending = site.start(start_daemon);
  const process_handle first = talk.said_process();
  more.write_line("");
  BOOST_TEST(ending.finish().status == 0);
  BOOST_TEST(first.ended());

  child_process vanishing = site.start(start_daemon);
  const process_handle second = talk.said_process();
  child_process outlasting = site.start(start_daemon);
  const process_handle third = talk.said_process();
  vanishing.process().signal(SIGKILL);
  second.await_end();
  BOOST_TEST(!third.ended());

  talk.told.write_line("");
  BOOST_TEST(site.await_end("1.0").exit_code.value_or(-1) == 0);
  BOOST_TEST(third.ended());
  const outcome cut = outlasting.finish();
  BOOST_TEST(cut.status == 255);
  BOOST_TEST(holds(cut.err, "the job has ended"));
  BOOST_TEST(refused(site.run("condor_ssh_to_job -auto-retry 1 true"), "job 1.0 has ended"));
}

BOOST_FIXTURE_TEST_CASE(a_stalled_end_stalls_the_other, attended_job) {
  child_process deaf = site.start("condor_ssh_to_job 1 'echo $$ > $HOME/said; exec yes'");
  const process_handle there = talk.said_process();
  child_process loud(site.command("sh -c 'echo $$ > said; exec yes' | condor_ssh_to_job 1 sleep 100"));
  const process_handle here = talk.said_process();
  // Meanwhile, far more than either could write passes through a third terminal.
  BOOST_TEST(site.output("condor_ssh_to_job 1 head -c 6000000 /dev/zero | wc -c") == "6000000\n");
  BOOST_TEST(bytes_written_by(there) < 2'000'000);
  BOOST_TEST(bytes_written_by(here) < 2'000'000);

  deaf.process().signal(SIGTERM);
  BOOST_TEST(deaf.finish().status == 128 + SIGTERM);
  there.await_end();
  talk.told.write_line("");
  BOOST_TEST(loud.finish().status == 255);
}

BOOST_AUTO_TEST_CASE(what_cannot_be_is_refused_by_name) {
  attended_job pooled({.knobs = "ENABLE_SSH_TO_JOB = TARGET.Shy =!= true && MY.Cpus > 0\n"
                                "SCHEDD_ENABLE_SSH_TO_JOB = Private =!= true"});
  pool& site = pooled.site;
  site.submit("shell = sleep 100\n+Shy = true");
  site.submit("shell = sleep 100\n+Private = true");
  site.submit("shell = true\nrequirements = false");
  site.submit(held_jobs);
  for (const auto& [words, cause] : std::vector<std::pair<std::string, std::string>>{
           {"-auto-retry 2 true", "the machine's ENABLE_SSH_TO_JOB"},
           {"-auto-retry 3 true", "the server's SCHEDD_ENABLE_SSH_TO_JOB"},
           {"4 true", "job 4.0 is not running. -auto-retry"},
           {"-auto-retry 5 true", "job 5.0 is held: submitted on hold"},
           {"6", "there is no job 6.0"},
           {"", "name a job"},
           {"1.0.0", "1.0.0"},
           {"-X 1", "X11"},
           {"-ssh sftp 1", "rsync"},
           {"1 -L 80:localhost:80", "Flags go before"},
           {"1 echo \xff", "UTF-8"}}) {
    BOOST_TEST_CONTEXT(words) BOOST_TEST(refused(site.run("condor_ssh_to_job " + words), cause));
  }
  BOOST_TEST(holds(site.run("condor_ssh_to_job -x -keygen-options '-t rsa' 1 true").err, "-keygen-options"));

  child_process shell = site.start("condor_ssh_to_job -remove-on-interrupt 1 'echo in; cat $HOME/told'");
  shell.await_output("in");
  shell.process().signal(SIGINT);
  BOOST_TEST(shell.finish().status == 128 + SIGINT);
  BOOST_TEST(site.await_end("1.0").event == "removed");
}

BOOST_AUTO_TEST_CASE(only_an_owner_who_may_write_gets_a_terminal) {
  pool site({.knobs = "QUEUE_SUPER_USERS = boss"});
  site.submit(held_jobs);
  site.kill_node();
  std::map<std::string, std::string> tokens;
  actors::gateway::token_book book(site.local_dir());
  for (const std::string& user : {std::string("other"), std::string("boss"), site.user().name})
    tokens[user] = book.issue(user, std::chrono::system_clock::now(), std::chrono::hours(1));
  BOOST_REQUIRE(::chown((site.local_dir() / "token.list").c_str(), site.user().uid, site.user().gid) == 0);
  site.start_node();
  const auto port = classad::parse_json_ad(site.request({.path = "/v1/node"}).body).integer("gateway_port");
  const auto status_for = [&](const std::string& user) {
    return site.output(
        fmt::format("curl -s -w ' %{{http_code}}' -H 'Authorization: Bearer {}' "
                    "'http://127.0.0.1:{}/v1/terminal?job=1.0'",
                    tokens[user], port.value()));
  };
  BOOST_TEST(holds(status_for("other"), "belongs to another user\"}\n 403"));
  BOOST_TEST(holds(status_for("boss"), "belongs to another user\"}\n 403"));
  BOOST_TEST(holds(status_for(site.user().name), "must ask for the upgrade\"}\n 400"));

  site.stop_node();
  write_all(open_file(site.folder().parent_path() / "pool.conf", O_WRONLY | O_APPEND).get(),
            "DENY_WRITE = *\n", "");
  site.start_node();
  BOOST_TEST(holds(site.output(fmt::format("curl -s --unix-socket {} 'http://localhost/v1/terminal?job=1.0'",
                                           site.socket().native())),
                   "DENY_WRITE"));
}

BOOST_AUTO_TEST_CASE(the_shell_has_the_jobs_account_and_root_gets_none,
                     *boost::unit_test::precondition(may_switch_accounts)) {
  pool site({.with_root = true});
  site.write("job.sub", shell_setting);
  user_tty user(site, "condor_submit -i job.sub");
  user.await("ready>");
  BOOST_TEST(holds(user.enter("grep Uid /proc/self/status; stat -c %U `tty`"),
                   fmt::format("Uid:\t{0}\t{0}\t{0}\t{0}\r\n{1}\r\n", site.user().uid, site.user().name)));
  BOOST_TEST(holds(user.enter("kill -0 $PPID"), "not permitted"));
  BOOST_TEST(holds(user.enter("ls -1 /proc/self/fd | wc -l"), "\n4\r\n"));
  invocation as_root = site.command("condor_ssh_to_job 1 true");
  as_root.user.reset();
  BOOST_TEST(refused(child_process(as_root).finish(), "job 1.0 belongs to another user"));
}

BOOST_AUTO_TEST_CASE(an_interactive_job_ends_with_its_shell) {
  pool site({.personal = true});
  site.write("data", "one\ntwo\n");
  site.write("job.sub", fmt::format("{}executable = absent\narguments = x\nuniverse = local\n"
                                    "transfer_input_files = data\nqueue 3",
                                    shell_setting));
  user_tty user(site, "condor_submit -interactive job.sub");
  BOOST_TEST(
      holds(user.await("ready>"), "1 job(s) submitted to cluster 1.\r\nWaiting for job to start...\r\n"));
  BOOST_TEST(site.output("condor_q -af ProcId InteractiveJob JobUniverse") == "0 true 5\n");
  BOOST_TEST(site.output("condor_ssh_to_job 1 cat data") == "one\ntwo\n");
  user.enter("wc -l < data > count");
  user.type("exit 3\r");
  BOOST_TEST(user.command().finish().status == 3);
  BOOST_TEST(site.read("count") == "2\n");
  BOOST_TEST(site.attribute("1.0", "ExitCode") == "0");

  const outcome bare = site.run("condor_submit -i request_cpus=2", "echo cpus $OMP_NUM_THREADS\n");
  BOOST_TEST(holds(bare.out, "start...\ncpus 2\n"));
  BOOST_TEST(bare.err == "");
  BOOST_TEST(site.attribute("2.0", "JobDescription") == "Interactive job");
  BOOST_TEST(
      holds(site.output("_CONDOR_INTERACTIVE_SUBMIT_FILE=job.sub condor_submit -i", "cat data"), "two"));

  user_tty impatient(site, "condor_submit -i requirements=false");
  impatient.await("Waiting for job to start...");
  impatient.type("\x03");
  BOOST_TEST(impatient.command().finish().status == 128 + SIGINT);
  BOOST_TEST(site.await_end("4.0").event == "removed");
}

BOOST_AUTO_TEST_CASE(an_interactive_job_goes_if_its_command_ends_before_the_wait) {
  pool site;
  const fifo full(site / "full");
  site.run("dd if=/dev/zero of=full bs=4096 oflag=nonblock");
  child_process stuck = site.start("condor_submit -i requirements=false > full");
  site.await("submitted", "1.0");
  stuck.process().signal(SIGTERM);
  site.output("head -c 4096 full");
  BOOST_TEST(stuck.finish().status != 0);
  BOOST_TEST(site.attribute("1.0", "JobStatus") == "3");
}

BOOST_AUTO_TEST_CASE(an_interactive_job_ends_when_its_user_has_gone) {
  pool site;
  site.write("job.sub", shell_setting);
  user_tty user(site, "condor_submit -i job.sub");
  user.await("ready>");
  user.enter("echo an hour of work > draft");
  user.command().process().signal(SIGHUP);
  BOOST_TEST(site.await_end("1.0").exit_code.value_or(-1) == 0);
  BOOST_TEST(site.read("draft") == "an hour of work\n");

  user_tty absent(site, "condor_submit -i job.sub +InteractiveConnectTimeout=1 requirements=false");
  absent.await("Waiting for job to start...");
  absent.command().process().signal(SIGKILL);
  site.output("condor_qedit 2 Requirements true");
  BOOST_TEST(site.await_end("2.0").exit_code.value_or(-1) == 0);
}

BOOST_AUTO_TEST_CASE(a_login_reaches_another_servers_job_over_a_relay) {
  const std::string behind = "CCB_ADDRESS = $(COLLECTOR_HOST)\nPRIVATE_NETWORK_NAME = ";
  two_servers site(behind + "campus");
  pool worker(site.member("STARTD", "STARTD_NAME = far@lab\n" + behind + "lab"));
  const std::string job = site.west.submit(
      fmt::format("{}shell = sleep 100\nrequirements = PrivateNetworkName == \"lab\"", shell_setting));
  pool laptop({.personal = true});
  const auto port =
      classad::parse_json_ad(site.east.request({.path = "/v1/node"}).body).integer("gateway_port");
  laptop.output(fmt::format("troupe login https://127.0.0.1:{}", port.value()),
                site.east.output("troupe token --login"));

  user_tty user(laptop, "condor_ssh_to_job -auto-retry " + job);
  BOOST_TEST(holds(user.await("ready>"), "@far@lab!"));
  BOOST_TEST(holds(read_file(worker.local_dir() / "log/LinkLog"), "relay"));
  laptop.output(
      fmt::format("head -c 2000000 /dev/urandom > sent; condor_ssh_to_job {} cat <sent | cmp - sent", job));

  BOOST_TEST(
      holds(laptop.output("condor_submit -i -name west", "echo $((6 * 7)) > answer; cat answer"), "\n42\n"));

  user.enter("KEPT=across");
  worker.output("troupe restart");
  BOOST_TEST(holds(user.enter("echo $KEPT the restart"), "across the restart"));

  site.east.output("troupe token --revoke $(troupe token --list | awk 'END { print $1 }')");
  user.type("x");
  user.await("the token has expired or been revoked");
  BOOST_TEST(user.command().finish().status == 255);
  BOOST_TEST(user.is_cooked());
}

BOOST_AUTO_TEST_CASE(the_example_runs_as_its_page_says) {
  pool site({.personal = true});
  site.copy_in(INTERACTIVE_EXAMPLE);
  const std::string page = site.read("README.md");
  std::string script = "set -e\n";
  for (std::size_t at = 0; (at = page.find("```sh\n", at)) != std::string::npos;) {
    at += 6;
    script += page.substr(at, page.find("```", at) - at);
  }
  const std::string shown = site.output(script);
  BOOST_TEST(site.read("longest.txt") == "watermelon\n");
  BOOST_TEST(holds(shown, "\n4 fruit.txt\n"));
}

BOOST_AUTO_TEST_SUITE_END()
