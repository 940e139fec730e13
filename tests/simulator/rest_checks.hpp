#pragma once

#include <string>

#include "tests/simulator/job_ledger.hpp"

namespace troupe::testing::simulator {

/// Something that a pool without jobs still has: an actor, a keeper, a record, a slot or a claim. Empty if
/// there is nothing.
std::string find_leftover(scene& where);

/// At rest: each log has every committed event once and in order, and each streamed output is whole.
void check_users_files(scene& where, const job_ledger& ledger);

}  // namespace troupe::testing::simulator
