// Jobs on a pool of six real nodes that are killed and frozen at random. STORM_JOBS, STORM_FAULTS and
// STORM_SEED in the environment choose the size and the order.
#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>

#include <csignal>
#include <deque>
#include <random>
#include <set>

#include "tests/faults/conditions.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(storm)

/// The jobs of one server, as its clients know them.
class workload {
public:
  explicit workload(pool& server) : server_(server) {
    server.output("mkdir out; touch jobs.log");
    log_ = open_file(server / "jobs.log", O_RDONLY);
  }

  /// A job's output tells which job and which attempt wrote it. A few jobs last long enough for a fault to
  /// find them running.
  void begin_submission(int count) {
    constexpr std::string_view description = R"(
        executable = /bin/sh
        arguments = "-c 'echo $(Cluster).$(Process) $$([NumShadowStarts]); case $(Process) in 0|7|*00) sleep 0.2; esac'"
        transfer_executable = false
        should_transfer_files = YES
        output = out/$(Cluster).$(Process)
        log = jobs.log
        job_lease_duration = 20
        +Batch = {}
        queue {})";
    count_ = count;
    submission_.emplace(
        server_.command("exec condor_submit -terse", fmt::format(description, ++batches_, count)));
  }

  /// A submission that failed may be queued whole or not at all, and then it is repeated.
  void settle_submission() {
    while (submission_) {
      const outcome result = submission_->finish();
      submission_.reset();
      std::string first =
          result.status == 0
              ? split_list(result.out).at(0)
              : server_.output(fmt::format("for list in condor_q condor_history; do $list -constraint 'Batch "
                                           "== {}' -af:j ClusterId; done | head -1",
                                           batches_));
      if (first.empty()) {
        begin_submission(count_);
        continue;
      }
      for (int proc = 0; proc < count_; ++proc)
        BOOST_REQUIRE(submitted_.insert(fmt::format("{}.{}", first.substr(0, first.find('.')), proc)).second);
    }
  }

  int submitted() const { return static_cast<int>(submitted_.size()); }

  /// By the event log, which can be read while the server is down.
  int ended() {
    events_.feed(read_all(log_.get(), "the event log"));
    while (const auto event = events_.next()) {
      if (event->code != eventlog::image_size::code) codes_[to_string(event->job)].push_back(event->code);
      if (event->code == eventlog::terminated::code) ++ended_;
      if (event->code == eventlog::held::code) BOOST_FAIL(server_.output("condor_q -hold"));
    }
    return ended_;
  }

  /// Returns how many runs were cut short.
  int account_for_everything() {
    server_.stop_node();
    ended();
    BOOST_TEST(holds(server_.output("troupe store check"),
                     fmt::format("0 jobs in the queue and {} in history", submitted())));
    server_.start_node();
    std::set<std::string> in_history;
    std::vector<std::string> wrong;
    int cut_short = 0;
    for (const std::string& line :
         split_list(server_.output("condor_history -af:j ExitCode NumJobStarts NumShadowStarts"), "\n")) {
      const std::vector<std::string> fields = split_list(line);
      const std::string& job = fields.at(0);
      const std::vector<int>& codes = codes_[job];
      const auto runs = std::ranges::count(codes, 1);
      cut_short += static_cast<int>(runs) - 1;
      const std::string output = server_.exists("out/" + job) ? server_.read("out/" + job) : "no output";
      if (!in_history.insert(job).second || fields.at(1) != "0" || fields.at(2) != std::to_string(runs) ||
          !is_a_whole_life(codes) || output != fmt::format("{} {}\n", job, fields.at(3)))
        wrong.push_back(fmt::format("{}; events {}; {}", line, fmt::join(codes, " "), output));
    }
    BOOST_TEST(wrong.empty(), wrong.size()
                                  << " jobs do not add up, such as " << (wrong.empty() ? "" : wrong.front()));
    BOOST_TEST((in_history == submitted_));
    BOOST_TEST(codes_.size() == submitted_.size());
    // A file helper that is killed may leave a hidden draft.
    BOOST_TEST(server_.output("ls out | wc -l") == fmt::format("{}\n", submitted()));
    return cut_short;
  }

private:
  /// Submitted; runs that were evicted or never started; one that terminated.
  static bool is_a_whole_life(std::vector<int> codes) {
    std::erase(codes, eventlog::shadow_exception::code);
    std::vector<int> expected{0};
    while (expected.size() + 2 < codes.size()) expected.insert(expected.end(), {1, 4});
    expected.insert(expected.end(), {1, 5});
    return codes == expected;
  }

  pool& server_;
  descriptor log_;
  eventlog::reader events_{"jobs.log"};
  std::map<std::string, std::vector<int>> codes_;
  std::set<std::string> submitted_;
  std::optional<child_process> submission_;
  int count_ = 0;
  int batches_ = 0;
  int ended_ = 0;
};

struct stormy_pool : two_servers {
  stormy_pool() {
    for (int number = 0; number < 3; ++number)
      machines.emplace_back(member("STARTD", fmt::format("STARTD_NAME = m{}@lab\nNUM_CPUS = 2\n", number)));
    for (pool& machine : machines) nodes.push_back(&machine);
    await_output(manager, "condor_status -af Name -constraint PartitionableSlot | wc -l", "4\n");
  }

  int ended() { return east_jobs.ended() + west_jobs.ended(); }
  int submitted() const { return east_jobs.submitted() + west_jobs.submitted(); }
  int pick(int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); }

  void await_ended(int count) {
    const descriptor changes(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    for (const pool* server : {&east, &west})
      BOOST_REQUIRE(::inotify_add_watch(changes.get(), (*server / "jobs.log").c_str(), IN_MODIFY) >= 0);
    while (ended() < count) {
      pollfd watched{changes.get(), POLLIN, 0};
      if (::poll(&watched, 1, 2 * static_cast<int>(std::chrono::milliseconds(patience).count())) != 1)
        BOOST_FAIL("the pool stands still:\n" << east.output("condor_q -global -totals; condor_status"));
      for (std::array<char, 4096> room{}; ::read(changes.get(), room.data(), room.size()) > 0;) {
      }
    }
  }

  /// Strikes up to `most` nodes at once, while a submission may be under way. Returns how many.
  int strike(int most) {
    std::set<int> victims;
    for (int count = 1 + pick(std::min(most, 2)); count > 0; --count)
      victims.insert(pick(static_cast<int>(nodes.size())));
    std::vector<pool*> killed;
    std::vector<process_handle> frozen;
    for (const int place : victims) {
      pool& victim = *nodes.at(static_cast<std::size_t>(place));
      const int kind = is_veteran(victim) ? 0 : pick(5);
      if (kind == 0) {
        frozen.push_back(victim.node());
        frozen.back().signal(SIGSTOP);
      } else {
        kind == 1 ? victim.kill_family() : victim.kill_node();
        killed.push_back(&victim);
      }
    }
    for (pool* victim : killed) victim->start_node();
    // This is how long the fault lasts; nothing is awaited.
    if (!frozen.empty()) ::poll(nullptr, 0, pick(200));
    for (const process_handle& node : frozen) node.signal(SIGCONT);
    kills += static_cast<int>(killed.size());
    return static_cast<int>(victims.size());
  }

  /// These are frozen but never killed, so that what the others' deaths leak in them stays.
  bool is_veteran(const pool& node) const { return &node == &east || &node == &machines.front(); }

  std::vector<footprint> levels_at_rest() {
    await_ended(submitted());
    await_no_sandbox(manager);
    for (const pool& machine : machines) await_no_sandbox(machine);
    return {footprint(east), footprint(machines.front())};
  }

  std::deque<pool> machines;
  std::vector<pool*> nodes{&manager, &east, &west};
  workload east_jobs{east};
  workload west_jobs{west};
  std::mt19937 random{static_cast<unsigned>(number_from_environment("STORM_SEED", 1))};
  int kills = 0;
};

BOOST_FIXTURE_TEST_CASE(every_job_output_and_event_is_there_once, stormy_pool) {
  const int jobs = number_from_environment("STORM_JOBS", 500);
  const int faults = number_from_environment("STORM_FAULTS", 10);
  const auto began = std::chrono::steady_clock::now();
  const int batch = std::clamp(jobs / 20, 20, 500);
  for (workload* each : {&east_jobs, &west_jobs}) {
    each->begin_submission(batch);
    each->settle_submission();
  }
  const std::vector<footprint> before = levels_at_rest();

  const int warm_up = submitted();
  const auto due_at = [&](int fault) {
    return warm_up + static_cast<int>(std::int64_t{jobs - warm_up} * fault / (faults + 1));
  };
  for (int struck = 0, turn = 0; struck < faults || submitted() < jobs;) {
    // Submissions stay well ahead of the faults, and the last of each turn meets one.
    workload* submitting = nullptr;
    for (int wanted = submitted(); wanted < std::min(jobs, due_at(struck + 2) + 2 * batch); wanted += batch) {
      if (submitting != nullptr) submitting->settle_submission();
      submitting = ++turn % 2 == 0 ? &east_jobs : &west_jobs;
      if (wanted + batch >= std::min(jobs, due_at(struck + 2) + 2 * batch))
        await_ended(std::min(submitted(), due_at(struck + 1)));
      submitting->begin_submission(std::min(batch, jobs - wanted));
    }
    if (submitting == nullptr) await_ended(due_at(struck + 1));
    if (struck < faults) struck += strike(faults - struck);
    if (submitting != nullptr) submitting->settle_submission();
  }

  const std::vector<footprint> after = levels_at_rest();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  for (std::size_t veteran = 0; veteran < before.size(); ++veteran) {
    fmt::print("{}: {} then {} descriptors, {} then {} MiB\n", veteran == 0 ? "server" : "machine",
               before[veteran].descriptors, after[veteran].descriptors, before[veteran].memory_mib,
               after[veteran].memory_mib);
    // Either count may catch a client leaving, or lack a link that the first jobs did not need.
    BOOST_TEST(after[veteran].descriptors <= before[veteran].descriptors + 4);
    // The store's cache and write buffers hold 10 MiB.
    if (memory_is_comparable()) BOOST_TEST(after[veteran].memory_mib <= before[veteran].memory_mib + 32);
  }
  const int cut_short = east_jobs.account_for_everything() + west_jobs.account_for_everything();
  fmt::print("{} jobs in {:.1f} s through {} kills and {} freezes; {} runs were cut short\n", submitted(),
             taken.count(), kills, faults - kills, cut_short);
}

BOOST_AUTO_TEST_CASE(no_signal_goes_to_a_group_or_to_init) {
  for (const pid_t id : {-1, 0, 1}) BOOST_CHECK_THROW(process_handle{id}, std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()
