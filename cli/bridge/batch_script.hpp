#pragma once

#include <string>

#include "cli/bridge/job_record.hpp"

namespace troupe::cli {

/// The script that a batch system runs for a job. It needs only /bin/sh and the usual tools. It claims the
/// job in its record, runs it, and leaves the ending there. Throws input_error for a job that it cannot
/// describe.
std::string batch_script(const classad::ad& job, const actors::job_paths& paths, const job_record& record);

}  // namespace troupe::cli
