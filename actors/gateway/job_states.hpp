#pragma once

#include <optional>
#include <string_view>

#include "actors/protocol/share_messages.hpp"

namespace troupe::actors::gateway {

/// "idle", "running", "removed", "completed" or "held".
std::string_view state_word(const classad::ad& job);

/// What a job's own ad says of why it does not wait for a match. Nothing if it does.
std::optional<job_explained> explain_by_state(const classad::ad& job);

}  // namespace troupe::actors::gateway
