#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "runtime/process/stream/packer.hpp"
#include "tests/runtime/process/harness.hpp"

using namespace troupe::process;
using namespace troupe::process::harness;

namespace {

struct keeper_fixture : node_fixture {
  std::string output_of(run_job job) {
    job.output = job.error = folder / "out";
    const int code = client.run(std::move(job)).code;
    BOOST_TEST(code == 0);
    return folder.read("out");
  }

  start_failed failure_of(run_job job) {
    client.send(std::move(job));
    return client.expect<start_failed>();
  }

  /// A job whose descendants have left its session and lost their parents. It goes on at a line in `go`.
  std::vector<watched_process> start_scattered_job(keeper_client& owner) {
    owner.start(
        shell(fmt::format("trap '' TERM; stay='echo $$ > {}; exec sleep 600'; sh -c \"$stay\" & "
                          "setsid sh -c \"$stay\" & (setsid sh -c \"$stay\" &); read line < {}",
                          signals.path(), go.path())));
    std::vector<watched_process> processes;
    while (processes.size() < 3) processes.push_back(signals.read_process());
    return processes;
  }

  watched_process keeper_process() { return watched_process(std::stoi(output_of(shell("echo $PPID")))); }

  fifo go{folder / "go"};
  keeper_client client{*node, execute};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(starting_jobs, keeper_fixture)

BOOST_AUTO_TEST_CASE(reports_exit_codes_and_signals_with_the_attempt) {
  run_job job = shell("exit 3");
  job.attempt = 7;
  const auto exited = client.run(job);
  BOOST_TEST((exited.attempt == 7 && exited.code == 3 && !exited.by_signal && !exited.stopped));
  const auto killed = client.run(shell("kill -9 $$"));
  BOOST_TEST((killed.code == SIGKILL && killed.by_signal));
}

BOOST_AUTO_TEST_CASE(shows_the_output_of_a_running_job_whatever_now_has_its_name) {
  run_job job =
      shell(fmt::format("printf abcdef; mv out moved; ln -s /etc/passwd out; echo > {}; read line < {}",
                        signals.path(), go.path()));
  job.output = "out";
  BOOST_TEST(client.start(job).answers_peeks);
  signals.read_line();
  const file_peeked middle = client.peek({.number = 7, .offset = 2, .most = 3});
  BOOST_TEST((middle.number == 7 && middle.offset == 2 && middle.size == 6 && middle.bytes == "cde"));
  const file_peeked beyond = client.peek({.offset = UINT64_MAX, .most = UINT64_MAX});
  BOOST_TEST((beyond.offset == 6 && beyond.bytes.empty() && !beyond.failed));
  BOOST_TEST(client.peek({.is_error = true, .most = 10}).size == 0U);
  go.write_line();
  client.expect<job_ended>();
  BOOST_TEST(client.peek({.most = 10}).failed.text == "the job has ended");
}

BOOST_AUTO_TEST_CASE(passes_text_and_standard_files_unchanged) {
  run_job job =
      shell(R"(printf '[%s]' "$0" "$1" "$A"; echo err >&2; cat; test "$PWD" = "$_CONDOR_SCRATCH_DIR")");
  job.arguments.insert(job.arguments.end(), {"a 'b'\n\xff", ""});
  job.environment.emplace_back("A=$x y");
  job.input = folder.write("in put", "read");
  BOOST_TEST(output_of(job) == "[a 'b'\n\xff][][$x y]err\nread");
  BOOST_TEST(output_of({.executable = "/usr/bin/env", .environment = {"ONLY=1"}}) == "ONLY=1\n");
}

BOOST_AUTO_TEST_CASE(a_job_inherits_nothing_of_the_node) {
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  const troupe::descriptor leaked(::open("/dev/zero", O_RDONLY));
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  const rlimit lowered{200, files.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &lowered);
  node.reset();
  node = start_host();
  ::setrlimit(RLIMIT_NOFILE, &files);
  std::ignore = std::signal(SIGPIPE, before);

  keeper_client fresh(*node, execute);
  const auto output = [&](run_job job) {
    job.output = folder / "out";
    fresh.run(std::move(job));
    return folder.read("out");
  };
  BOOST_TEST(output({.executable = "/bin/grep",
                     .arguments = {"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"}}) ==
             "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  BOOST_TEST(output({.executable = "/bin/ls", .arguments = {"ls", "/proc/self/fd"}}) == "0\n1\n2\n3\n");
  BOOST_TEST(output(shell("ulimit -n; test $(cut -d' ' -f6 /proc/$$/stat) = $$ && cat /proc/$PPID/comm")) ==
             "200\ntroupe-keeper\n");
}

BOOST_AUTO_TEST_CASE(a_failed_start_names_its_stage_and_cause) {
  const auto cause_for = [&](std::string_view text) {
    const auto script = folder.write("script", text);
    ::chmod(script.c_str(), 0755);
    return failure_of({.executable = script}).cause.text;
  };
  BOOST_TEST(mentions(cause_for("echo hello\n"), "does not begin with a #! line"));
  BOOST_TEST(mentions(cause_for("#! /no/such/python -u\n"), "interpreter /no/such/python is missing"));
  BOOST_TEST(mentions(cause_for("#!/bin/sh\r\n"), "CRLF"));
  BOOST_TEST(mentions(cause_for("\xEF\xBB\xBF#!/bin/sh\n"), "byte-order mark"));
  BOOST_TEST(
      mentions(failure_of({.executable = folder.write("plain", "x")}).cause.text, "may not be executed"));
  BOOST_TEST(failure_of({.executable = "absent"}).cause.number == ENOENT);
  BOOST_TEST((failure_of({.working_folder = "/no/such"}).stage == start_stage::working_folder));
  BOOST_TEST((failure_of({.input = "/no/such"}).stage == start_stage::input));
  BOOST_TEST((failure_of({.error = "/no/such/err"}).stage == start_stage::output));
  BOOST_TEST(client.run(shell("true")).code == 0);

  keeper_client homeless(*node, folder / "absent");
  homeless.send(shell("true"));
  BOOST_TEST((homeless.expect<start_failed>().stage == start_stage::sandbox));
}

BOOST_AUTO_TEST_CASE(each_job_finds_a_clean_private_sandbox) {
  for (const char* mischief :
       {"true", "touch a; mkdir -p b/c; chmod 0 b/c b", "echo XXXX > .machine.ad", "echo more >> .job.ad",
        "rm .job.ad; ln -s /etc/passwd .job.ad", "chmod 0 .job.ad .. .", "chmod 777 .", "rm -r \"$PWD\"",
        "cd ..; rm -r \"$PWD\"",
        "mkdir -p $(yes a-path-beyond-all-limits | head -n 200 | tr '\\n' /); chmod 500 a-*"}) {
    run_job job = shell(mischief);
    job.job_ad = "a longer ad\n";
    job.machine_ad = "same\n";
    BOOST_TEST(client.run(job).code == 0, mischief);
    job.job_ad = "short\n";
    job.arguments.back() = "stat -c %a .; ls -A; cat .job.ad .machine.ad";
    BOOST_TEST(output_of(job) == "700\n.job.ad\n.machine.ad\nshort\nsame\n", mischief);
  }
  node.reset();
  BOOST_TEST(listing(execute) == "");
}

BOOST_AUTO_TEST_CASE(usage_covers_the_tree_and_not_the_keeper) {
  const auto tiny = client.run({.executable = "/bin/true"}).used;
  BOOST_TEST((tiny.peak_memory_kib > 0 && tiny.peak_memory_kib < 2000));
  const auto used = client.run(shell("dd if=/dev/zero of=big bs=60M count=1; true")).used;
  BOOST_TEST(used.peak_memory_kib >= 60 * 1024);
  BOOST_TEST(used.disk_kib >= 60 * 1024);
  BOOST_TEST(used.user_cpu_us + used.system_cpu_us > 0);

  // Neither process alone reaches the sum.
  client.start(shell("hold() { dd if=/dev/zero bs=40M count=1 | sleep 600; }; hold & hold"));
  while (client.expect<usage_report>().used.peak_memory_kib < 80 * 1024) continue;
  client.send(stop_job{});
  BOOST_TEST(client.expect<job_ended>().used.peak_memory_kib >= 80 * 1024);
}

BOOST_AUTO_TEST_CASE(output_streams_while_the_job_runs) {
  run_job job = shell("echo early; read line < " + go.path() + "; head -c 600000 /dev/zero");
  job.output = sandbox_stdout;
  job.error = sandbox_stderr;
  job.stream_output = job.stream_error = true;
  client.start(job);
  std::string streamed;
  bool error_announced = false;
  for (auto event = client.next(); !std::holds_alternative<job_ended>(event); event = client.next()) {
    const auto* piece = std::get_if<streamed_output>(&event);
    if (piece == nullptr) continue;
    error_announced |= piece->is_error;
    if (!piece->is_error) {
      BOOST_TEST(piece->offset == streamed.size());
      streamed += piece->bytes;
      if (streamed == "early\n") go.write_line();
    }
    client.send(stream_taken{});
  }
  BOOST_TEST((streamed == "early\n" + std::string(600000, '\0') && error_announced));
}

BOOST_AUTO_TEST_CASE(a_job_that_awaits_its_inputs_can_fail_or_be_stopped) {
  run_job job = shell("true");
  job.has_inputs = true;
  client.send(job);
  client.send(stop_job{SIGTERM, 1000});
  BOOST_TEST((client.expect<start_failed>().stage == start_stage::stopped));

  client.send(job);
  const chunk part = packer({{folder / "absent", "absent"}}).next();
  client.send(feed_input{part});
  client.send(feed_input{part});
  const auto failed = client.expect<start_failed>();
  BOOST_TEST((failed.stage == start_stage::input_files && failed.cause.number == ENOENT));
  BOOST_TEST(client.run(shell("true")).code == 0);
}

BOOST_AUTO_TEST_CASE(a_job_runs_as_its_account, *boost::unit_test::precondition(has_root)) {
  keeper_client other(*node, execute, "daemon");
  const auto ended = other.run(shell("test \"$(id -un) $(id -Gn)\" = 'daemon daemon' && touch mine"));
  BOOST_TEST(ended.code == 0);
  keeper_client nobody(*node, execute, "no-such-account");
  BOOST_TEST(mentions(nobody.expect<keeper_lost>().cause, "no account named no-such-account"));
  node.reset();
  BOOST_TEST(listing(execute) == "");
}

BOOST_AUTO_TEST_CASE(many_keepers_start_at_once) {
  std::deque<keeper_client> clients;
  while (clients.size() < 100) clients.emplace_back(*node, execute).send(run_job{.executable = "/bin/true"});
  for (auto& each : clients) {
    each.expect<job_started>();
    BOOST_TEST(each.expect<job_ended>().code == 0);
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(ending_jobs, keeper_fixture)

BOOST_AUTO_TEST_CASE(only_children_can_be_killed) {
  const auto keeper = keeper_process();
  for (const pid_t stranger : {0, 1, -1, ::getpid(), keeper.pid()}) kill_child(stranger);
  BOOST_TEST(client.run(shell("true")).code == 0);
}

BOOST_AUTO_TEST_CASE(the_tree_ends_with_the_first_process) {
  const auto processes = start_scattered_job(client);
  go.write_line();
  BOOST_TEST(client.expect<job_ended>().code == 0);
  for (const auto& each : processes) BOOST_TEST(each.has_ended());
}

BOOST_AUTO_TEST_CASE(forking_fast_is_no_escape) {
  // Each process starts its successor and leaves. All hold the FIFO, which hangs up when the last is gone.
  const std::string held = folder / "held";
  ::mkfifo(held.c_str(), 0600);
  const auto script = folder.write("hop", "#!/bin/sh\n[ $1 = 20 ] && echo > " + signals.path() +
                                              "\n[ $1 = 20000 ] && exit\n$2 $0 $(($1 + 1)) $2 &\n");
  for (const char* prefix : {"", "setsid"}) {
    const auto reader = troupe::open_file(held, O_RDONLY | O_NONBLOCK);
    client.start(shell(fmt::format("exec 9> {}; {} 0 {}; sleep 600", held, script.native(), prefix)));
    signals.read_line();
    client.send(stop_job{});
    BOOST_TEST(client.expect<job_ended>().stopped);
    pollfd hung_up{reader.get(), POLLIN, 0};
    BOOST_TEST((::poll(&hung_up, 1, 0) == 1 && hung_up.revents == POLLHUP));
  }
}

BOOST_AUTO_TEST_CASE(the_soft_signal_comes_before_the_hard_one) {
  client.start(shell("trap 'exit 5' USR1; echo > " + signals.path() + "; sleep 600 & wait"));
  signals.read_line();
  client.send(stop_job{SIGUSR1, 600'000});
  const auto obeyed = client.expect<job_ended>();
  BOOST_TEST((obeyed.stopped && obeyed.code == 5 && !obeyed.by_signal));

  const auto processes = start_scattered_job(client);
  client.send(stop_job{SIGTERM, 20});
  const auto forced = client.expect<job_ended>();
  BOOST_TEST((forced.stopped && forced.code == SIGKILL && forced.by_signal));
  for (const auto& each : processes) BOOST_TEST(each.has_ended());
}

BOOST_AUTO_TEST_CASE(the_lease_ends_a_job_whose_stream_nobody_takes) {
  run_job job = shell("echo text; sleep 600");
  job.output = sandbox_stdout;
  job.stream_output = true;
  client.start(job);
  client.expect<streamed_output>();
  client.send(renew_lease{20});
  BOOST_TEST(client.expect<job_ended>().lease_expired);
  BOOST_TEST((failure_of(shell("true")).stage == start_stage::stopped));
  client.send(renew_lease{600'000});
  BOOST_TEST(!client.run(shell("true")).lease_expired);
}

BOOST_AUTO_TEST_CASE(helpers_ignore_the_signals_of_a_terminal) {
  const auto keeper = keeper_process();
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    keeper.signal(number);
    keeper.parent().signal(number);
  }
  BOOST_TEST(client.run(shell("true")).code == 0);
  BOOST_TEST(keeper_client(*node, execute).run(shell("true")).code == 0);
}

BOOST_AUTO_TEST_CASE(closing_a_keeper_ends_its_job) {
  const auto keeper = keeper_process();
  const auto processes = start_scattered_job(client);
  client.close();
  BOOST_TEST(keeper.ends());
  for (const auto& each : processes) BOOST_TEST(each.has_ended());
  BOOST_TEST(listing(execute) == "");
}

BOOST_AUTO_TEST_CASE(the_launcher_ends_what_a_dead_keeper_left_and_nothing_else) {
  keeper_client bystander(*node, execute);
  const auto spared = start_scattered_job(bystander);
  const auto keeper = keeper_process();
  const auto processes = start_scattered_job(client);
  keeper.signal(SIGKILL);
  client.expect<keeper_lost>();
  for (const auto& each : processes) BOOST_TEST(each.ends());
  for (const auto& each : spared) BOOST_TEST(!each.has_ended());
  node.reset();
  for (const auto& each : spared) BOOST_TEST(each.has_ended());
  BOOST_TEST(listing(execute) == "");
}

BOOST_AUTO_TEST_CASE(a_killed_node_leaves_nothing) {
  node.reset();
  const pid_t pid = ::fork();
  if (pid == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // In case the test fails before it kills this.
    const auto doomed = start_host();
    const auto keeper = doomed->open_keeper("", execute, [](const keeper_event&) {});
    keeper->send(
        shell(fmt::format("echo $PPID > {0}; setsid sleep 600 & echo $! > {0}; wait", signals.path())));
    for (;;) ::pause();
  }
  const watched_process doomed(pid);
  const auto launcher = signals.read_process().parent();
  const auto detached = signals.read_process();
  doomed.signal(SIGKILL);
  ::waitpid(pid, nullptr, 0);
  BOOST_TEST(launcher.ends());
  BOOST_TEST(detached.has_ended());
  BOOST_TEST(listing(execute) == "");
}

BOOST_AUTO_TEST_CASE(the_node_learns_of_the_launchers_death) {
  inbox<bool> lost;
  node.reset();
  node = start_host({.on_launcher_lost = [tell = lost.callback()] { tell(true); }});
  watched_process(own_children().back()).signal(SIGKILL);
  BOOST_TEST(lost.next());
  BOOST_TEST(lane_client(*node).ask(check_paths{}).helper_lost);
  node.reset();
}

BOOST_AUTO_TEST_CASE(start_up_clears_what_killed_keepers_left) {
  const auto keeper = keeper_process();
  const auto launcher = keeper.parent();
  const auto processes = start_scattered_job(client);
  keeper_client bystander(*node, execute);
  bystander.run(shell("echo $PPID > " + signals.path()));
  const auto surviving_keeper = signals.read_process();
  const auto spared = start_scattered_job(bystander);
  folder.write("execute/keeper-notes/file", "not Troupe's");
  launcher.signal(SIGKILL);
  BOOST_TEST(launcher.ends());
  keeper.signal(SIGKILL);
  BOOST_TEST(keeper.ends());
  BOOST_TEST(mentions(keeper_client(*node, execute).expect<keeper_lost>().cause, "launcher has died"));

  remove_leftovers(execute);
  for (const auto& each : processes) BOOST_TEST(each.ends());
  for (const auto& each : spared) BOOST_TEST(!each.has_ended());
  BOOST_TEST(std::distance(std::filesystem::directory_iterator(execute), {}) == 2);
  BOOST_TEST(folder.read("execute/keeper-notes/file") == "not Troupe's");

  // With the launcher gone, nothing else waits for this keeper.
  bystander.close();
  BOOST_TEST(surviving_keeper.ends());
}

BOOST_AUTO_TEST_SUITE_END()
