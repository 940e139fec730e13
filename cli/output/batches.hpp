#pragma once

#include <memory>

#include "cli/output/listing.hpp"

namespace troupe::cli {

/// The default table of `q`: a row for each cluster, or for an owner's clusters that share a JobBatchName.
/// If `whole_clusters` come in, the jobs that are missing from them are done.
std::unique_ptr<listing> batch_listing(bool whole_clusters);

}  // namespace troupe::cli
