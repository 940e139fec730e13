#pragma once

#include <functional>
#include <string>

#include "cli/client/client.hpp"
#include "runtime/submit/submission.hpp"

namespace troupe::cli::spooling {

/// Whether the jobs' files must be spooled: if that is `asked` for, or if the server is reached through a
/// login. Jobs that forbid transfer never are; asking for it throws input_error.
bool needs_spool(const submit::submission& cluster, const client& node, bool asked);

/// Sends the inputs to a new spool, and has `queue` post the jobs as they are to start from it. A refusal
/// leaves no spool behind.
submit_receipt post_spooled(submit::submission cluster, client& node,
                            const std::function<submit_receipt(const submit::submission&)>& queue);

/// Returns the server's answer, which is 409 while jobs in the queue use the spool.
net::response remove_spool(client& node, const std::string& spool);

}  // namespace troupe::cli::spooling
