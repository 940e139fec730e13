#pragma once

#include <string>

#include "actors/gateway/conversation.hpp"
#include "actors/gateway/requests.hpp"

namespace troupe::actors::gateway {

/// Replies with the collector's ads of that MyType, or of all if it is empty. It fetches them page by page,
/// and only what the query reads, since a large pool's ads fit neither a frame nor this node's memory.
void reply_with_ads(conversation& talk, std::string type, machine_query query);

/// The MyType that `query.search` stands for.
const char* type_sought(const machine_query& query);

}  // namespace troupe::actors::gateway
