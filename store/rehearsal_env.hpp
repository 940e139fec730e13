#pragma once

#include <leveldb/env.h>

#include <memory>

namespace troupe::store {

/// Lets LevelDB recover a database without touching it: it reads the real files, and what it writes stays in
/// memory. Only the thread that made it can create files, so compactions fail at their start.
std::unique_ptr<leveldb::Env> make_rehearsal_env();

}  // namespace troupe::store
