#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/client/client.hpp"
#include "runtime/config/settings.hpp"
#include "store/postgres.hpp"

namespace troupe::cli {

/// Answers what a `client` would, from the mirror's database alone: no node need be up, and none is started.
/// All its answers are of one instant. Calls throw input_error.
class mirror_source {
public:
  /// Reads MIRROR_DATABASE_URL. `server` is a server's name, or its part before or after the @; empty means
  /// all.
  explicit mirror_source(const config::settings& settings, const std::string& server = "");

  /// In id order. A job that two servers list, since it is moving, comes once.
  void queue(const job_query& query, const ad_visitor& visit);
  /// Newest first.
  void history(const job_query& query, const ad_visitor& visit);

  /// `mine` counts the jobs of `user`.
  queue_totals totals(const std::string& user);

  /// The names of the chosen servers.
  const std::vector<std::string>& servers() const { return servers_; }
  /// A line for each of them, for standard error: "From the mirror of NAME, as of 03/07/26 09:05:00 (2 s
  /// ago)".
  const std::string& freshness() const { return freshness_; }

private:
  std::vector<store::postgres::row> ask(const std::string& statement,
                                        const std::vector<std::string>& values = {});
  void choose_servers(const std::string& wanted);
  void list(std::string_view statement, const job_query& query, const ad_visitor& visit);

  std::optional<store::postgres> database_;
  std::vector<std::string> servers_;
  std::string freshness_;
};

}  // namespace troupe::cli
