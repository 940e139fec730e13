#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/classad/ad.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/config/surroundings.hpp"

// HTCondor's submit language: from a description to job ads. Every fault throws input_error.
namespace troupe::submit {

class file_shelf;

/// One cluster. No ad holds ClusterId, ProcId, Owner or anything else that the server sets.
struct submission {
  /// The whole of the first job.
  classad::ad cluster_ad;
  /// How each job differs from `cluster_ad`, in ProcId order; `undefined` hides an attribute that a job
  /// lacks. These ads have no parent. Only a submit file can queue no job, and that gets a warning.
  std::vector<classad::ad> jobs;
  /// What `reserve_cluster` gave, if it was called.
  std::optional<std::int64_t> cluster;
  std::vector<std::string> warnings;
};

/// Who submits, from where and when.
struct submitter {
  std::string owner;
  /// Absolute. Relative paths start here, and it is the default `initialdir`.
  std::string folder;
  /// Seconds since 1970, for $(SUBMIT_TIME), $(YEAR), $(MONTH) and $(DAY).
  std::int64_t now = 0;
  /// Gives the cluster's id. It is called at most once, and only if the description reads $(Cluster) or
  /// $(ClusterId). What it throws passes through.
  std::function<std::int64_t()> reserve_cluster;
  /// For a file that is expanded on behalf of another process: what stands in for this one's folder and
  /// environment. Give both or neither.
  config::surroundings* outside = nullptr;
  const std::vector<std::string>* environment = nullptr;
};

/// Names with their unexpanded values, in order.
using assignments = std::vector<std::pair<std::string, std::string>>;

/// A submit file and what the command line adds to it.
struct submit_file {
  /// As it was saved.
  std::string bytes;
  /// For messages.
  std::string name;
  /// Absolute, for $(SUBMIT_FILE). Empty for standard input.
  std::string path;
  /// As if they stood at the top.
  assignments preset;
  /// Lines that are read before each `queue`.
  std::vector<std::string> appended;
  /// What follows `queue`, for a file that has no such statement.
  std::optional<std::string> queue;
  /// A limit below MAX_JOBS_PER_SUBMISSION, or 0.
  std::int64_t max_jobs = 0;
  bool allow_crlf_script = false;
  /// Whether to warn also of those unused macros that resemble no command.
  bool warn_of_unused = true;
  /// If given, these are all the files that it can read, and it reads no environment and runs no command.
  const file_shelf* shelf = nullptr;
};

/// Reads this process's environment and files, and runs the commands that the file names. It checks
/// `executable` and `initialdir`, and leaves the other paths to the server.
submission expand(const submit_file& file, const submitter& who, const config::settings& configured);

/// A description as the gateway takes it.
struct submit_form {
  assignments commands;
  /// The variables of each item. Without a list, there is one item with no variables.
  std::optional<std::vector<assignments>> items;
  /// Jobs for each item.
  std::int64_t count = 1;
};

/// Reads no environment variable or file and runs no command: what would need one is refused. A value is
/// never read as a statement, whatever it holds. A relative `executable` is found from `initialdir`.
submission expand(const submit_form& form, const submitter& who, const config::settings& configured);

}  // namespace troupe::submit
