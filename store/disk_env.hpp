#pragma once

#include <leveldb/env.h>

namespace troupe::store {

/// LevelDB's access to real files, changed in two ways. Logs grow ahead of their records, which makes a sync
/// cheaper. Tables are read and not mapped, so that they do not count as the node's memory, and a disk's
/// failure is an error and not a signal. It lives as long as the process.
leveldb::Env& disk_env();

}  // namespace troupe::store
