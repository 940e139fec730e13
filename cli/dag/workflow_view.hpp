#pragma once

#include <memory>

#include "cli/client/queue_source.hpp"
#include "cli/output/listing.hpp"

// `condor_q -dag`
namespace troupe::cli {

/// Passes the jobs on to `rows` with each workflow's jobs below it, and their node's name in place of Owner.
std::unique_ptr<listing> workflow_listing(std::unique_ptr<listing> rows);

/// Lets the query also find the jobs of the workflows that it names by id, to any depth.
void widen_to_nodes(job_query& query, queue_source& source);

}  // namespace troupe::cli
