#pragma once

#include <functional>
#include <string_view>

#include "actors/gateway/conversation.hpp"
#include "actors/protocol/gateway_messages.hpp"

// Finding a job at this node's server, in its queue or in its history. If there is none, the reply is 404.
namespace troupe::actors::gateway {

using job_step = std::function<void(conversation&, const classad::ad& job)>;

/// Goes on with the job, or any job of the cluster, as the caller may see it. For `whole_ad`, see
/// `find_jobs`.
void with_job(conversation& talk, id_pattern id, const job_step& next, bool whole_ad = false);
/// The same, but only its owner and admins get that far.
void with_own_job(conversation& talk, std::string_view id, const job_step& next);

}  // namespace troupe::actors::gateway
