#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "runtime/submit/submission.hpp"

// The files that jobs name on the submitting side. All paths are absolute.
namespace troupe::submit {

/// In the ads of jobs whose files are in a spool.
inline const classad::name spool_attribute{"SpoolName"};

/// Shows each job's whole ad.
void for_each_job(const submission& cluster, const std::function<void(const classad::ad&)>& visit);

/// The job's In, Out, Err or UserLog. Empty if it has none.
std::string file_of(const classad::ad& job, const classad::name& attribute);

/// Where transfer_output_remaps sends files.
std::vector<std::string> remap_targets(const classad::ad& job);

/// The folders that must exist for output, error, log and the targets of remaps.
std::set<std::string> output_folders(const submission& cluster);

/// Marks the jobs as starting from that spool. No other machine sees it, so IF_NEEDED becomes YES.
void bind_to_spool(submission& cluster, const std::string& spool);

}  // namespace troupe::submit
