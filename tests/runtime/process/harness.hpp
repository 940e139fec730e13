#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>

#include "runtime/process/launcher.hpp"
#include "runtime/process/process_tree.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::process::harness {

/// Only a broken test waits this long.
inline constexpr int patience_ms = 120'000;

/// Carries callbacks over to the test's thread.
template <class Event>
class inbox {
public:
  std::function<void(Event)> callback() {
    return [this](Event event) {
      const std::scoped_lock lock(mutex_);
      events_.push_back(std::move(event));
      arrived_.notify_one();
    };
  }

  Event next() {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, std::chrono::milliseconds(patience_ms), [&] { return !events_.empty(); })) {
      throw std::runtime_error("no event came");
    }
    Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Event> events_;
};

/// One process, whoever gets its id later.
class watched_process {
public:
  explicit watched_process(pid_t pid)
      : pid_(pid), handle_(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))) {
    BOOST_REQUIRE(pid > 1 && handle_);
  }

  pid_t pid() const { return pid_; }
  watched_process parent() const { return watched_process(static_cast<pid_t>(stat_fields(pid_).at(4))); }
  void signal(int number) const { ::syscall(SYS_pidfd_send_signal, handle_.get(), number, nullptr, 0); }
  bool has_ended() const { return ends_within(0); }
  bool ends() const { return ends_within(patience_ms); }

private:
  bool ends_within(int timeout_ms) const {
    pollfd end{handle_.get(), POLLIN, 0};
    return ::poll(&end, 1, timeout_ms) == 1;
  }

  pid_t pid_;
  descriptor handle_;
};

/// A FIFO through which jobs tell the test how far they are.
class fifo {
public:
  explicit fifo(std::string path) : path_(std::move(path)) {
    BOOST_REQUIRE(::mkfifo(path_.c_str(), 0666) == 0 && ::chmod(path_.c_str(), 0666) == 0);
    file_ = open_file(path_, O_RDWR);
  }

  const std::string& path() const { return path_; }
  void write_line() const { write_all(file_.get(), "\n", path_); }

  std::string read_line() const {
    std::string line;
    pollfd readable{file_.get(), POLLIN, 0};
    for (char c = 0; ::poll(&readable, 1, patience_ms) == 1 && ::read(file_.get(), &c, 1) == 1; line += c) {
      if (c == '\n') return line;
    }
    throw std::runtime_error("no line came");
  }

  watched_process read_process() const { return watched_process(std::stoi(read_line())); }

private:
  std::string path_;
  descriptor file_;
};

class keeper_client {
public:
  keeper_client(host& node, const std::string& execute_folder, const std::string& account = "")
      : keeper_(node.open_keeper(account, execute_folder, events_.callback())) {}

  void send(keeper_request request) { keeper_->send(std::move(request)); }
  file_peeked peek(const peek_file& request) {
    keeper_->peek(request);
    return expect<file_peeked>();
  }
  void close() { keeper_.reset(); }
  keeper_event next() { return events_.next(); }

  /// The next event, usage reports aside, must be an `Event`.
  template <class Event>
  Event expect() {
    for (;;) {
      keeper_event event = next();
      if (auto* wanted = std::get_if<Event>(&event)) return std::move(*wanted);
      if (const auto* failed = std::get_if<start_failed>(&event)) BOOST_FAIL(failed->cause.text);
      if (const auto* lost = std::get_if<keeper_lost>(&event)) BOOST_FAIL(lost->cause);
      BOOST_REQUIRE_MESSAGE(std::holds_alternative<usage_report>(event),
                            "unexpected event " << event.index());
    }
  }

  job_started start(run_job job) {
    send(std::move(job));
    return expect<job_started>();
  }

  job_ended run(run_job job) {
    start(std::move(job));
    return expect<job_ended>();
  }

private:
  inbox<keeper_event> events_;
  std::unique_ptr<keeper> keeper_;
};

class lane_client {
public:
  explicit lane_client(host& node, const std::string& account = "")
      : lane_(node.open_lane(account, replies_.callback())) {}

  void send(file_request request) { lane_->send(std::move(request)); }
  file_reply next() { return replies_.next(); }

  file_reply ask(file_request request) {
    send(std::move(request));
    return next();
  }

private:
  inbox<file_reply> replies_;
  std::unique_ptr<file_lane> lane_;
};

inline run_job shell(const std::string& script) {
  return {.executable = "/bin/sh",
          .arguments = {"sh", "-c", script},
          .environment = {"PATH=/usr/bin:/bin", "_CONDOR_SCRATCH_DIR=" + std::string(sandbox_marker)}};
}

inline bool mentions(const std::string& text, std::string_view part) {
  const bool found = text.find(part) != std::string::npos;
  if (!found) BOOST_TEST_MESSAGE("the text was: " << text);
  return found;
}

/// All paths below `folder`, sorted and joined by spaces.
inline std::string listing(const std::filesystem::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    names.insert(entry.path().lexically_relative(folder));
  }
  std::string text;
  for (const auto& name : names) text += (text.empty() ? "" : " ") + name;
  return text;
}

/// A host, an execute folder and a FIFO.
struct node_fixture {
  node_fixture() {
    std::filesystem::create_directory(execute);
    for (const auto& each : {folder.path().native(), execute}) ::chmod(each.c_str(), 0755);
  }

  testing::scratch_folder folder;
  std::string execute = folder / "execute";
  fifo signals{folder / "signals"};
  std::unique_ptr<host> node = start_host();
};

inline boost::test_tools::assertion_result has_root(boost::unit_test::test_unit_id /*unit*/) {
  if (::geteuid() != 0) std::puts("skipped: switching accounts needs root");
  return ::geteuid() == 0;
}

}  // namespace troupe::process::harness
