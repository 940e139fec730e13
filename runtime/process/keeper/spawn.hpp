#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "runtime/process/keeper/confinement.hpp"
#include "runtime/process/keeper_messages.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// The file that takes a job's standard output or error.
struct standard_file {
  std::string path;
  descriptor file;
};

struct spawned_job {
  pid_t pid = 0;
  /// Not open where the job writes to /dev/null.
  standard_file output;
  standard_file error;
  bool in_sandbox = false;
  confinement* confined = nullptr;
};

/// Starts the job's first process in a new session, with no signal blocked, and to be killed if the caller
/// dies. The caller has one thread, default signal dispositions and /dev/null on descriptors 0 to 2, and all
/// its other descriptors close on exec.
std::variant<spawned_job, start_failed> spawn_job(run_job job, const std::string& sandbox_path,
                                                  confinement& confined);

/// Likewise a further program, within the limits and the image of the job that runs.
std::variant<spawned_job, start_failed> spawn_beside(run_job visitor, const std::string& sandbox_path,
                                                     const confinement& confined);

/// Likewise a helper with the job's rights but not its limits. A standard file of -1 is the caller's. Throws
/// std::system_error.
pid_t spawn_command(command call, std::array<int, 3> standard_files);

/// Replaces each `sandbox_marker`.
void fill_in_sandbox(std::string& text, const std::string& sandbox_path);

}  // namespace troupe::process
