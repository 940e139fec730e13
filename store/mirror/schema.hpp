#pragma once

#include "store/postgres.hpp"

// The mirror's tables, which docs/mirror.md describes.
namespace troupe::store {

/// Creates them, or brings them up to this release. Throws if a later release has changed them.
void install_mirror_schema(postgres& database);

/// For readers: throws unless they are there, as this release knows them.
void check_mirror_schema(postgres& database);

}  // namespace troupe::store
