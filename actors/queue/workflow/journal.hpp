#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "store/store.hpp"

// A workflow's journal in the store: its plan as record 0, and then its facts.
namespace troupe::actors::queue {

std::string journal_key(int workflow, std::uint64_t record);

std::vector<std::string> read_journal(const store::snapshot& stored, int workflow,
                                      std::uint64_t records = std::numeric_limits<std::uint64_t>::max());

}  // namespace troupe::actors::queue
