#pragma once

#include <memory>
#include <thread>

#include "actors/gateway/backstage.hpp"

namespace troupe::actors::gateway {

/// Until the thread is stopped, removes from time to time the spools that no job in the queue uses and in
/// which nothing has changed for SPOOL_LIFETIME.
std::jthread start_spool_sweeps(const std::shared_ptr<backstage>& stage);

}  // namespace troupe::actors::gateway
