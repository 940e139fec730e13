#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "runtime/classad/ad.hpp"

namespace troupe::cli::glidein {

/// In each glidein's ad: the name of its Slurm job.
inline const classad::name name_attribute{"GLIDEIN_Name"};

/// What one glidein is: its allocation, and the node that runs in it.
struct shape {
  std::int64_t cpus = 1;
  std::int64_t memory_mib = 0;
  std::int64_t seconds = 0;
  std::int64_t idle_seconds = 0;
  /// The one user whose jobs it takes; empty for all.
  std::string owner;
  std::string uid_domain;
  std::string filesystem_domain;
  std::vector<std::string> sbatch_extras = {};
  /// Lines of configuration for the node.
  std::vector<std::string> knobs = {};

  /// All but the job's name and log.
  std::vector<std::string> sbatch_options() const;
  /// The batch script. It takes its code from `code_file`, which it then removes.
  std::string script(const std::filesystem::path& program, const std::filesystem::path& code_file) const;

  /// The slot of a glidein as this machine would advertise it. Throws input_error for a knob that will not
  /// do.
  classad::ad guess_slot() const;
  /// `slot` as it would be if it were empty and had started `now`.
  classad::ad renewed(classad::ad slot, std::int64_t now) const;

private:
  std::string configuration() const;
  /// Seconds from its start until it takes no more jobs, and until it evicts the rest.
  std::int64_t retires_after() const { return dies_after() * 9 / 10; }
  std::int64_t dies_after() const;
};

}  // namespace troupe::cli::glidein
