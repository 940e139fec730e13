#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "runtime/system/file.hpp"

// The processes of a benchmark, and what they cost.
namespace troupe::actors::simulation {

/// From now on SIGINT, SIGTERM and SIGHUP make `check_interrupt` throw, so that the benchmark tidies up.
void catch_interrupts();
void check_interrupt();

/// A child that is killed with this object, or with the thread that started it.
class subprocess {
public:
  /// Runs `body` in a fork, with standard output in `console` and standard error beside it. Unless `body`
  /// only calls exec, the caller must have one thread.
  subprocess(const std::filesystem::path& console, const std::function<void()>& body);
  subprocess(const subprocess&) = delete;
  subprocess& operator=(const subprocess&) = delete;
  ~subprocess();

  pid_t pid() const { return pid_; }
  bool ends_within(std::chrono::milliseconds time) const;
  /// Waits, and returns whether it exited with 0.
  bool succeeds();
  /// The end of its standard error.
  std::string last_words() const;

private:
  std::filesystem::path errors_;
  pid_t pid_ = 0;
  descriptor handle_;
  bool reaped_ = false;
};

struct footprint {
  double cpu_seconds = 0;
  /// Resident and anonymous, so without the program and the page cache.
  double memory_kib = 0;
};

/// Of a process and its helpers.
footprint footprint_of(pid_t pid);

/// A temporary folder with a copy of the program. A configured pool runs no job of root's, so under root this
/// process becomes `nobody` for good.
class workshop {
public:
  workshop(const std::filesystem::path& program, bool keep);
  workshop(const workshop&) = delete;
  workshop& operator=(const workshop&) = delete;
  ~workshop();

  std::filesystem::path program() const { return folder_ / "troupe"; }
  std::filesystem::path new_folder();

private:
  std::filesystem::path folder_;
  bool keep_;
  int folders_ = 0;
};

}  // namespace troupe::actors::simulation
