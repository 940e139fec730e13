#pragma once

#include <filesystem>
#include <optional>

#include "actors/bridge/back_end.hpp"
#include "actors/queue/claim/file_plan.hpp"

namespace troupe::cli {

/// The hidden folder in a job's Iwd through which the bridge and the job's batch script speak. It outlasts a
/// crash of the server, and the batch system's memory of the job. Failures throw a std::exception.
class job_record {
public:
  /// A folder. Whoever creates it has the one right to run the job.
  static constexpr const char* claim = "claim";
  /// One line: `exit N`, `signal N` or `hold CODE REASON`.
  static constexpr const char* ending = "ending";
  static constexpr const char* sandbox = "sandbox";

  explicit job_record(const actors::bridge::remote_job& job);

  const std::filesystem::path& folder() const { return folder_; }

  /// Creates the folder, with the job's inputs if it has a sandbox, unless that is done.
  void prepare(const actors::queue::file_plan& plan) const;
  bool is_claimed() const { return std::filesystem::exists(folder_ / claim); }
  /// No script that has not begun yet will run the job.
  void forbid_start() const;

  std::optional<actors::grid_ending> read_ending() const;
  /// Copies the outputs from the sandbox, as a slot would send them.
  process::failure deliver(const actors::queue::file_plan& plan) const;
  void remove() const;

private:
  std::filesystem::path folder_;
};

/// A job gets a sandbox if it asks for file transfer or names files for it, and otherwise runs in its Iwd.
/// Its standard output and error always go straight to their files.
actors::queue::file_plan plan_shared_files(const actors::bridge::remote_job& job);

}  // namespace troupe::cli
