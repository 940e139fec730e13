#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "cli/output/listing.hpp"

// The tables of `status`.
namespace troupe::cli {

view slot_view(std::int64_t now);
view claimed_view();
/// For partitionable slots, each of which stands for its machine.
view compact_view();
view gpu_view(bool compact);
view resource_view();
view state_view(std::int64_t now);
view server_view();
view submitter_view();
/// For the ads of nodes, collectors and negotiators.
view node_view(std::int64_t now);
view any_view();

/// The sums under the tables. Only the first reads more than its views do: `slot_summary_reads`.
std::string slot_summary(std::span<const classad::ad> slots);
std::string server_summary(std::span<const classad::ad> servers);
std::string submitter_summary(std::span<const classad::ad> submitters);
std::vector<classad::expr> slot_summary_reads();

/// Orders names as people do: slot1_2 comes before slot1_10.
bool naturally_less(std::string_view a, std::string_view b);

}  // namespace troupe::cli
