#pragma once

#include "actors/upkeep/findings.hpp"

namespace troupe::actors::upkeep {

/// Reads every record as the node would, and holds it against those that it names. `has_holes` is for records
/// that were scavenged: it also draws the conclusions that are only likely, and only then are the repairs
/// complete.
findings audit_records(const store::snapshot& stored, bool has_holes);

}  // namespace troupe::actors::upkeep
