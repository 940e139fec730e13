#pragma once

#include <filesystem>
#include <memory>

#include "store/store.hpp"

namespace troupe::store {

/// Opens the LevelDB store in `spool`, or creates it. It blocks, so call it before the actors start.
///
/// Throws input_error, with the file and a way forward, if the store is damaged, is behind its last
/// acknowledged commit, has a newer format, is in use, or if the spool belongs to HTCondor. Destroying the
/// store finishes its commits.
std::unique_ptr<store> open_database(const std::filesystem::path& spool);

}  // namespace troupe::store
