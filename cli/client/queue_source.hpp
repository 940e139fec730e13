#pragma once

#include <functional>
#include <string>

#include "cli/client/destination.hpp"

namespace troupe::cli {

/// Where `q` and `history` read jobs: a queue server, or the mirror.
class queue_source {
public:
  virtual ~queue_source() = default;

  /// In id order.
  virtual void queue(const job_query& query, const ad_visitor& visit) = 0;
  /// Newest first.
  virtual void history(const job_query& query, const ad_visitor& visit) = 0;
  virtual queue_totals totals() = 0;

  virtual std::string user() = 0;
  /// The lines above a table.
  virtual std::string banner() = 0;
  /// Null for the mirror.
  virtual client* gateway() = 0;
};

/// Calls `use` for each source that `where` selects. Returns whether all their jobs were read; standard error
/// has the cause if not. It also has the mirror's freshness.
bool read_sources(const config::settings& settings, const destination& where,
                  const std::function<void(queue_source&)>& use);

}  // namespace troupe::cli
