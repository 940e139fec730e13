// A real Apptainer, with an image of Debian's busybox-static and a registry of the test's own.
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "tests/system/checks.hpp"
#include "tests/terminals/user_tty.hpp"
#include "tests/transfer/web_server.hpp"

namespace troupe::testing {

namespace {

const std::string& apptainer() {
  static const std::string path(trim(
      child_process(
          {.line = "command -v apptainer", .folder = "/", .environment = {{"PATH", std::getenv("PATH")}}})
          .finish()
          .out));
  return path;
}

boost::test_tools::assertion_result has_apptainer(boost::unit_test::test_unit_id /*unit*/) {
  const bool can = !apptainer().empty() && child_process({.line = "unshare --user true",
                                                          .folder = "/",
                                                          .environment = {{"PATH", "/usr/bin:/bin"}},
                                                          .user = account::unprivileged()})
                                                   .finish()
                                                   .status == 0;
  if (!can) std::puts("skipped: containers need apptainer on the PATH, and user namespaces");
  return can;
}

/// Its working folder has the folder image `image`, which differs from any host in having /etc/tiny.
struct container_pool : pool {
  explicit container_pool(pool_options options = {}) : pool(with_runtime(std::move(options))) {
    copy_in(TROUPE_EXAMPLES "/container");
    output("./make-image.sh image");
  }

  static pool_options with_runtime(pool_options options) {
    options.knobs += "\nSINGULARITY = " + apptainer();
    return options;
  }

  void make_sif() const {
    output(fmt::format("PATH=$(dirname {0}):$PATH {0} build image.sif image", apptainer()));
  }

  /// What a job that must succeed prints, errors included.
  std::string says(const std::string& description, std::string_view script = "") {
    run_job(*this, "output = out\nerror = out\n" + description, script);
    return read("out");
  }

  /// The code and the reason.
  std::string hold_of(const std::string& description, std::string_view script = "") {
    const std::string job = submit(description, script);
    const std::string reason = await_end(job).reason;
    return attribute(job, "HoldReasonCode") + ' ' + reason;
  }
};

/// Serves `site`'s folder image as tiny:latest, whose entry point echoes.
std::unique_ptr<web_server> registry_of(const pool& site) {
  std::map<std::string, std::string> replies{{"/v2/", web_server::reply(200, "{}")}};
  const auto digest_of = [&](const std::string& file) {
    return "sha256:" + site.output("sha256sum " + file).substr(0, 64);
  };
  const auto add_blob = [&](const std::string& file, std::string_view type) {
    const std::string bytes = site.read(file);
    replies["/v2/tiny/blobs/" + digest_of(file)] = web_server::reply(200, bytes);
    return fmt::format(R"({{"mediaType": "application/vnd.oci.image.{}", "digest": "{}", "size": {}}})", type,
                       digest_of(file), bytes.size());
  };
  site.output("tar -C image -cf layer . && gzip -1k layer");
  site.write("config", fmt::format(R"({{"architecture": "{}", "os": "linux",
      "config": {{"Entrypoint": ["/bin/echo", "entered"], "Cmd": ["usual"], "Env": ["A=image's", "B=image's"]}},
      "rootfs": {{"type": "layers", "diff_ids": ["{}"]}}}})",
                                   trim(site.output("dpkg --print-architecture")), digest_of("layer")));
  constexpr std::string_view type = "application/vnd.oci.image.manifest.v1+json";
  replies["/v2/tiny/manifests/latest"] = web_server::reply(
      200,
      fmt::format(R"({{"schemaVersion": 2, "mediaType": "{}", "config": {}, "layers": [{}]}})", type,
                  add_blob("config", "config.v1+json"), add_blob("layer.gz", "layer.v1.tar+gzip")),
      fmt::format("Content-Type: {}", type));
  replies["/v2/absent/manifests/latest"] = web_server::reply(404, "no such image");
  return std::make_unique<web_server>(std::move(replies));
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_machine_that_fails_its_trial_runs_no_container_job) {
  pool site({.knobs = "SINGULARITY = /nowhere/apptainer"});
  await_in_folder(site.local_dir() / "log",
                  [&] { return site.output("condor_status -af HasSingularity") == "false\n"; });
  BOOST_TEST(holds(site.output("condor_status -af SingularityOfflineReason"), "/nowhere/apptainer"));
  const std::string waiting = site.submit("+SingularityImage = \"/\"", "touch ran");
  const std::string pushy = site.submit("+SingularityImage = \"/\"\n+Requirements = true", "touch ran");
  BOOST_TEST(holds(site.await_end(pushy).reason, "needs a container"));
  BOOST_TEST(site.attribute(waiting, "JobStatus") == "1");
  BOOST_TEST(!site.exists("ran"));
  BOOST_TEST(
      refused(site.run("condor_submit", "universe = local\n+SingularityImage = \"/\"\nshell = true\nqueue\n"),
              "local universe"));
}

BOOST_AUTO_TEST_SUITE(containers, *boost::unit_test::precondition(has_apptainer))

BOOST_FIXTURE_TEST_CASE(a_job_runs_again_in_its_container_after_a_checkpoint, container_pool) {
  BOOST_TEST(says("container_image = image\ncheckpoint_exit_code = 85\ntransfer_checkpoint_files = mark",
                  "ls /etc/tiny; [ -e mark ] || { : > mark; exit 85; }") == "/etc/tiny\n/etc/tiny\n");
}

BOOST_FIXTURE_TEST_CASE(a_job_keeps_its_files_environment_and_status, container_pool) {
  const std::string tiny = "container_image = image/\n";
  write("a,b:\"c/input", "data\n");
  BOOST_TEST(
      says(
          "container_image = ../image\ninitialdir = a,b:\"c\noutput = ../out\nerror = ../out\ninput = input\n"
          "arguments = \"'$HOME two' `id`\"\nenvironment = \"X='it''s $HOME\\ \xff' PATH=/bin:/own "
          "APPTAINER_BIND=/none\"",
          R"(cat /etc/tiny - input; printf '%s|' "$@" "$X" "$PATH" $(id -u); ls /usr/lib 2>/dev/null | wc -l)") ==
      fmt::format("tiny\ndata\ndata\n$HOME two|`id`|it's $HOME\\ \xff|/bin:/own|{}|0\n", user().uid));
  BOOST_TEST(says(tiny + "universe = container\nexecutable = /bin/cat\narguments = /etc/tiny") == "tiny\n");

  BOOST_TEST(says(tiny + "should_transfer_files = YES", "cat /etc/tiny; ls -d image 2>/dev/null; true") ==
             "tiny\n");
  BOOST_TEST(says(tiny + "should_transfer_files = NO", "cat /etc/tiny") == "tiny\n");

  make_sif();
  BOOST_TEST(
      says("container_image = image.sif\nshould_transfer_files = YES\ncontainer_target_dir = /srv",
           "pwd; echo $_CONDOR_SCRATCH_DIR $HOME; grep -c ^ProcId $_CONDOR_JOB_AD; cp /etc/tiny made") ==
      "/srv\n/srv /srv\n1\n");
  BOOST_TEST(read("made") == "tiny\n");
  BOOST_TEST(output("cmp image.sif " + (local_dir() / "execute/input-cache/*+").string()).empty());
  BOOST_TEST(says("+SingularityImage = \"image.sif\"", "cat /etc/tiny") == "tiny\n");

  BOOST_TEST(await_end(submit(tiny, "exit 255")).exit_code.value_or(-1) == 255);
  BOOST_TEST(await_end(submit(tiny, "kill -USR2 $$")).signal.value_or(-1) == SIGUSR2);
  BOOST_TEST(hold_of(tiny + "request_memory = 128", "dd if=/dev/zero bs=160M count=1 | sleep 600")
                 .starts_with("34 "));

  intercom talk(*this);
  const std::string job =
      submit(tiny + "kill_sig = SIGUSR1", "trap 'echo warned > said' USR1; sleep 600 & echo $! > said; wait");
  const process_handle child = talk.said_process();
  await("started", job);
  BOOST_TEST(output("condor_ssh_to_job " + job + " cat /etc/tiny") == "tiny\n");
  output("condor_rm " + job);
  BOOST_TEST(talk.said.read_line() == "warned");
  child.await_end();
}

BOOST_FIXTURE_TEST_CASE(an_interactive_job_has_its_tty_in_the_image, container_pool) {
  write("job.sub", "universe = container\ncontainer_image = image\nshould_transfer_files = YES\nqueue");
  user_tty user(*this, "condor_submit -i job.sub");
  user.await("Welcome");
  user.type("PS1=ready'>'\r");
  user.await("ready>");
  BOOST_TEST(holds(user.enter("cat /etc/tiny | tee seen; stty size"), "tiny\r\n24 80\r\n"));
  user.type("sh -c 'echo $((6 * 7)); exec sleep 600'\r");
  user.await("42");
  user.type("\x03");
  user.await("ready>");
  user.type("exit 3\r");
  BOOST_TEST(user.command().finish().status == 3);
  BOOST_TEST(read("seen") == "tiny\n");
}

BOOST_AUTO_TEST_CASE(apptainers_own_failures_hold_the_job_and_say_why) {
  container_pool site({.knobs = "SINGULARITY_EXTRA_ARGUMENTS = TARGET.Options"});
  const auto check = [&](const std::string& commands, std::string_view code, std::string_view cause) {
    const std::string hold = site.hold_of(commands);
    BOOST_TEST((hold.starts_with(code) && holds(hold, cause)), hold);
  };
  site.write("needs-bash", "#!/bin/bash\ntouch ran\n");
  check("shell = touch ran\n+SingularityImage = \"/no/image\"", "35 ", "/no/image: No such file");
  check("shell = touch ran\ncontainer_image = image\n+Options = \"--bind /no/source\"", "45 ", "/no/source");
  check("container_image = image\nexecutable = /opt/absent", "6 ", "/opt/absent");
  check("container_image = image\nexecutable = needs-bash\nerror = err", "6 ", "needs-bash");
  BOOST_TEST(!site.exists("ran"));
}

BOOST_AUTO_TEST_CASE(docker_images_are_pulled_once_for_a_user) {
  // With root, each claim has a slot's uid, which has no account.
  container_pool site({.knobs = ::geteuid() == 0 ? "STARTD.UID_DOMAIN = elsewhere.example" : "",
                       .with_root = ::geteuid() == 0});
  auto registry = registry_of(site);
  const std::string host = registry->host();
  const std::string docker = fmt::format("universe = docker\ndocker_image = {}/tiny\n", host);
  BOOST_TEST(site.says(docker) == "entered usual\n");
  BOOST_TEST(site.hold_of(fmt::format("docker_image = {}/absent", host)).starts_with("35 "));

  const std::string stuck = site.submit(fmt::format("docker_image = {}/silent", host));
  BOOST_TEST(registry->await_waiter());
  site.output("condor_rm " + stuck);
  BOOST_TEST(registry->await_hang_up());

  registry.reset();
  BOOST_TEST(site.says(docker + "executable = /bin/cat\narguments = $HOME") == "entered /bin/cat $HOME\n");
  BOOST_TEST(
      site.says(
          fmt::format("container_image = docker://{}/tiny\nenvironment = B=own\ndocker_network_type = none",
                      host),
          "echo $A $B; grep -c : /proc/net/dev") == "image's own\n1\n");
  BOOST_TEST(site.hold_of(docker + "docker_pull_policy = always").starts_with("35 "));
  site.stop_node();
}

BOOST_AUTO_TEST_CASE(container_jobs_go_on_through_a_restart_and_a_checkpoint) {
  container_pool site({.knobs = "NUM_CPUS = 1"});
  intercom talk(site);
  // Without requirements, the second job comes to the adopted slot, which has had no trial.
  site.submit("container_image = image\n+Requirements = true\nqueue 2", report_and_wait);
  talk.said.read_line();
  site.output("troupe restart");
  for (const std::string job : {"1.0", "1.1"}) {
    talk.told.write_line("go");
    BOOST_TEST(site.await_end(job).exit_code.value_or(-1) == 0);
    BOOST_TEST(site.attribute(job, "NumJobStarts") == "1");
  }
  BOOST_TEST(site.says("container_image = image\ncheckpoint_exit_code = 85",
                       "cat /etc/tiny; [ -e state ] || { touch state; exit 85; }") == "tiny\ntiny\n");
}

BOOST_AUTO_TEST_CASE(a_site_can_put_every_job_into_its_image) {
  const scratch_folder common;
  std::filesystem::permissions(common.path(), std::filesystem::perms::all);
  common.write("data/table", "shared\n");
  container_pool site({.knobs = fmt::format(
                           "SINGULARITY_JOB = true\nSINGULARITY_IMAGE_EXPR = strcat(TARGET.Iwd, \"/image\")\n"
                           "SINGULARITY_BIND_EXPR = \"/absent {}/data:/data:ro\"",
                           common.path().native())});
  BOOST_TEST(site.says("", "cat /etc/tiny /data/table") == "tiny\nshared\n");
}

BOOST_AUTO_TEST_CASE(the_example_waits_for_the_trial_of_a_new_pool) {
  container_pool site({.personal = true});
  const outcome ran = site.run("troupe run container.sub");
  BOOST_TEST(ran.status == 0, ran.out << ran.err);
  BOOST_TEST(site.read("results/1.out") == "Job 1 runs in tiny, whose / has no usr\n");
  site.stop_node();
}

BOOST_AUTO_TEST_CASE(roots_personal_pool_pulls_and_runs_an_image) {
  if (::geteuid() != 0) {
    std::puts("skipped: root's personal pool needs root");
    return;
  }
  const container_pool site({.personal = true, .with_root = true});
  const auto registry = registry_of(site);
  invocation call =
      site.command("cd .. && troupe run - >&2; cat out; troupe stop >&2",
                   fmt::format("docker_image = {}/tiny\noutput = out\nqueue\n", registry->host()));
  call.user.reset();
  const outcome ran = child_process(call).finish();
  BOOST_TEST(ran.out == "entered usual\n", ran.err);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
