#pragma once

#include <filesystem>
#include <string>

namespace troupe::store {

/// $(SPOOL)/jobs, which has a folder for each owner of spools.
std::filesystem::path job_spools(const std::filesystem::path& spool);

/// Creates $(SPOOL)/jobs/OWNER/NAME durably, for the owner alone, and returns its path. It blocks.
std::filesystem::path make_job_spool(const std::filesystem::path& spool, const std::string& owner,
                                     const std::string& name);

}  // namespace troupe::store
