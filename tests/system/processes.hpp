#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/system/file.hpp"

// Real processes for tests, and ways to wait for them. Every wait is for an event, and throws
// std::runtime_error when `patience` runs out.
namespace troupe::testing {

inline constexpr std::chrono::seconds patience{60};

struct account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;

  static account named(const std::string& name);
  /// `daemon` under root, whose jobs no node runs; otherwise the caller.
  static account unprivileged();
};

/// One process, held by a pidfd, so that a signal never reaches another that got its id.
class process_handle {
public:
  /// The process must exist.
  explicit process_handle(pid_t pid);

  pid_t pid() const { return pid_; }
  /// Readable once the process has ended.
  int fd() const { return fd_.get(); }
  bool ended() const;
  void await_end() const;
  /// Does nothing if it has ended.
  void signal(int number) const;
  /// Freezes it and all that descend from it, so that none can tidy up, and then kills them.
  void kill_family() const;

private:
  pid_t pid_;
  descriptor fd_;
};

struct outcome {
  /// As a shell gives it: 128 + N after signal N.
  int status = 0;
  std::string out;
  std::string err;
};

struct invocation {
  /// For /bin/sh.
  std::string line;
  std::filesystem::path folder;
  /// All of it: nothing is inherited.
  std::map<std::string, std::string> environment;
  std::string input;
  /// The caller, if empty.
  std::optional<account> user;
};

/// A command in the background. It is killed with this object.
class child_process {
public:
  explicit child_process(const invocation& call);
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process();

  /// The shell's, or the program's if the line starts with `exec`.
  const process_handle& process() const { return *process_; }
  /// Waits until its standard output holds `text`, and returns all of that output so far.
  const std::string& await_output(std::string_view text);
  outcome finish();

private:
  /// False once the process has ended and its output is read.
  bool read_more();

  std::string line_;
  std::optional<process_handle> process_;
  descriptor out_pipe_;
  descriptor err_file_;
  std::string out_;
  std::optional<int> status_;
};

/// Lines between a test and its jobs, in one direction. Neither side waits to open it.
class fifo {
public:
  explicit fifo(const std::filesystem::path& path);

  std::string read_line();
  void write_line(std::string_view line);

private:
  std::string name_;
  descriptor fd_;
};

/// Tries `done` now and after each change to a file in `folder`. False if `unless` ends first.
bool await_in_folder(const std::filesystem::path& folder, const std::function<bool()>& done,
                     const process_handle* unless = nullptr);

}  // namespace troupe::testing
