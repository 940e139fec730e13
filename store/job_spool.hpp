#pragma once

#include <filesystem>
#include <string>

namespace troupe::store {

/// Creates $(SPOOL)/jobs/OWNER/NAME durably, for the owner alone, and returns its path. It blocks.
std::filesystem::path make_job_spool(const std::filesystem::path& spool, const std::string& owner,
                                     const std::string& name);

}  // namespace troupe::store
