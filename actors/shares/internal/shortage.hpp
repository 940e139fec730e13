#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "actors/shares/explain.hpp"

// What `explain` says of GPUs and other named resources.
namespace troupe::actors::shares {

/// Empty unless each of the machines, which have nothing on them, lacks one same resource that the job needs.
std::optional<explanation> explain_shortage(std::span<const classad::ad* const> machines,
                                            const classad::ad& job, classad::moment now);

/// A sentence for each resource of which none of the machines has enough free.
std::vector<std::string> describe_busy_resources(std::span<const classad::ad* const> machines,
                                                 const classad::ad& job, classad::moment now);

}  // namespace troupe::actors::shares
