#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/system/fields.hpp"

// The parts of `run_job` that say what a job is kept within.
namespace troupe::process {

struct job_limits {
  /// The job is killed when it needs more. 0 for no limit.
  std::int64_t memory_mib = 0;
  /// Its weight when jobs compete for the processors. 0 for none of its own.
  std::int64_t cpus = 0;
  TROUPE_FIELDS(memory_mib, cpus)
  friend bool operator==(const job_limits&, const job_limits&) = default;
};

/// A container job's `executable` is a path in the container, a name on its PATH, or empty.
struct container_order {
  /// Apptainer's absolute path.
  std::string runtime;
  /// A URL to pull, or a path, which may be relative to the working folder.
  std::string image;
  /// Hand the command line to the image's own program.
  bool uses_entry_point = false;
  /// Where the working folder appears, if not under its own name.
  std::string target_folder;
  /// SOURCE[:DESTINATION[:OPTIONS]], as Apptainer takes them. One whose source is missing is left out.
  std::vector<std::string> binds;
  /// Absolute paths that the job must see, whatever characters they hold.
  std::vector<std::string> visible;
  /// More words for `apptainer exec`.
  std::vector<std::string> options;
  /// The machine cannot mount a SIF file.
  bool unpacks = false;

  /// Only images that were pulled for this user are taken from the cache.
  std::string user;
  std::int64_t cache_bytes = 0;
  bool always_pulls = false;
  /// For pulling and unpacking together.
  int patience_s = 3600;
  TROUPE_FIELDS(runtime, image, uses_entry_point, target_folder, binds, visible, options, unpacks, user,
                cache_bytes, always_pulls, patience_s)
};

}  // namespace troupe::process
