#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/client/client.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/spooling/layout.hpp"

namespace troupe::cli::spooling {

struct fetched_results {
  std::size_t files = 0;
  std::uint64_t bytes = 0;
  std::string folder;
  /// No job in the queue could add to them.
  bool are_final = false;
};

/// A spool, as the ads of its jobs describe it.
class spool_results {
public:
  /// Takes a job of the spool, once. Only those that the user has asked for are ever marked.
  void add(const classad::ad& job, bool was_asked_for = true);

  const std::string& spool() const { return spool_; }
  const std::string& owner() const { return owner_; }
  /// "C.P", of one of its jobs.
  const std::string& job() const { return job_; }
  /// Whether a command made it, so that nothing but these jobs has a use for it.
  bool is_of_a_command() const { return places_.has_value(); }

  /// Writes what the jobs have made or changed to where they would have written it without a spool, or else
  /// under the folder `into`. A log gets only the events that it lacks. Returns once all is on disk, or with
  /// nothing if the spool is gone. `node` stays turned to the spool's server.
  std::optional<fetched_results> fetch(client& node, const std::string& into = {}) const;

  /// After `fetch`: sets StageOutFinish in the completed jobs that have stayed in the queue to be fetched.
  void mark_fetched(client& node) const;

private:
  struct listed_file;

  std::optional<std::vector<listed_file>> list(client& node) const;
  std::string path_at_home(const std::string& name) const;
  net::response piece_of(client& node, const std::string& name, std::uint64_t offset) const;
  void fetch_file(client& node, const listed_file& file, const std::string& path) const;
  void fetch_log(client& node, const std::string& name, const std::string& path) const;

  std::string spool_;
  std::string owner_;
  std::string job_;
  std::optional<layout> places_;
  std::vector<job_selector> staying_;
  /// The names of the folders and outputs outside the submit folder that the jobs were given.
  std::set<std::string> outside_;
  /// The names of the logs, each with the number of its jobs that have ended.
  std::map<std::string, std::size_t> logs_;
};

struct found_spools {
  std::map<std::string, spool_results> by_name;
  /// "C" and "C.P" of their jobs, each with a spool's name.
  std::map<std::string, std::string> by_id;
};

/// Of the jobs in the queue and in history; by default the caller's. A cluster that has partly moved has two.
found_spools find_spools(client& node, job_selection wanted);

/// "3 files (1.5 MB) into results/"
std::string to_string(const fetched_results& fetched);

}  // namespace troupe::cli::spooling
