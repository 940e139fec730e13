#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "runtime/submit/submission.hpp"

// How the files of this machine lie in a spool: the submit folder is the spool itself, and any other path is
// found whole under `_elsewhere`.
namespace troupe::cli::spooling {

/// The submit folder, in the ads of jobs that a command has spooled. HTCondor has the same name for it.
inline const classad::name submit_folder_attribute{"SUBMIT_Iwd"};

/// What a spool must hold before its jobs are queued.
struct spool_contents {
  /// By their names in the spool: files and folders of this machine.
  std::map<std::string, std::string> inputs;
  std::set<std::string> programs;
  std::set<std::string> folders;
};

class layout {
public:
  /// Both are absolute.
  layout(std::string submit_folder, std::string spool_folder);

  /// Of a job that a command has spooled. It reads Iwd, SpoolName and SUBMIT_Iwd.
  static std::optional<layout> of(const classad::ad& job);

  const std::string& submit_folder() const { return submit_folder_; }

  /// Points the jobs' paths into the spool, but for the log if it `stays`. Throws input_error for an input
  /// that depends on the machine.
  spool_contents move_in(submit::submission& cluster, bool log_stays) const;

  /// The job with the paths of its outputs as they are on this machine.
  classad::ad at_home(const classad::ad& job) const;

  std::string local_path(const std::string& name) const;

private:
  class job_mover;

  std::string name_for(const std::string& local) const;
  std::string path_at_home(const std::string& path) const;

  std::string submit_folder_;
  std::string spool_folder_;
};

/// Whether a name in a spool stands for a path outside the submit folder.
bool lies_elsewhere(std::string_view name);

/// The name in its spool of a job's path, or nothing if that lies outside.
std::optional<std::string> name_in_spool(const std::string& spool, const std::string& path);

}  // namespace troupe::cli::spooling
