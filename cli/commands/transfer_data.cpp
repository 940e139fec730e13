#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/output/terminal.hpp"
#include "cli/spooling/download.hpp"
#include "cli/spooling/upload.hpp"

namespace troupe::cli {

namespace {

struct transfer_request {
  job_selection jobs;
  bool all = false;
  bool keeps_spool = false;
  std::string into;
  destination server;
};

transfer_request read_transfer_request(arguments words) {
  transfer_request request;
  flags line("troupe transfer_data [FLAG...] ID...|USER...",
             "Fetches the results of spooled jobs to where they would be without a spool. The jobs of one\n"
             "submission share a spool, so all of its results come. Once a cluster has ended and has been\n"
             "fetched by its number or with -all, its spool is removed.",
             "troupe transfer_data 12");
  line.on("al|l", "all of your spooled jobs", request.all)
      .on("i|nto FOLDER", "put the files under this folder instead", request.into)
      .on("k|eep", "leave the jobs and the spool as they are", request.keeps_spool)
      .refuse("ad|dr ADDRESS", "name the server with -name");
  request.jobs.add_to(line);
  request.server.add_to(line);
  for (const std::string& word : line.with_common_flags().parse(words)) request.jobs.add(word);
  if (request.all && request.jobs.names_jobs()) throw input_error("give -all or some jobs, not both");
  if (!request.all && !request.jobs.names_jobs() && request.jobs.clauses.empty())
    throw input_error("name a cluster, a job or a user, or give -constraint or -all");
  return request;
}

/// Returns whether the spool is still there.
bool transfer_spool(client& node, const spooling::spool_results& results, const transfer_request& request) {
  const std::string cluster = results.job().substr(0, results.job().find('.'));
  const bool is_own = results.owner() == node.node().user;
  // Where files go is in the job's ad, which its owner writes.
  if (!is_own && request.into.empty()) {
    throw input_error(fmt::format("cluster {} belongs to {}. Name a folder for its files with -into", cluster,
                                  one_line(results.owner())));
  }
  const auto fetched = results.fetch(node, request.into);
  if (!fetched) return false;
  write_output(fmt::format("Cluster {}: {}{}\n", cluster, to_string(*fetched),
                           fetched->are_final ? "" : ". Some of its jobs have not ended"));
  if (request.keeps_spool || !is_own) return true;
  results.mark_fetched(node);
  const bool wants_whole_clusters =
      request.jobs.clauses.empty() && std::ranges::none_of(request.jobs.ids, names_one_job);
  if (wants_whole_clusters && fetched->are_final && results.is_of_a_command())
    spooling::remove_spool(node, results.spool());
  return true;
}

int run_transfer_data(arguments words) {
  const transfer_request request = read_transfer_request(words);
  client node = connect(config::settings::load(), request.server);
  const spooling::found_spools found = spooling::find_spools(node, request.jobs);
  for (const std::string& id : request.jobs.ids) {
    if (!found.by_id.contains(id))
      throw input_error(fmt::format("there is no spooled job {} in the queue or in history", id));
  }
  write_output("Fetching data files...\n");
  std::set<std::string> gone;
  for (const auto& [name, results] : found.by_name) {
    if (!transfer_spool(node, results, request)) gone.insert(name);
  }
  for (const std::string& id : request.jobs.ids) {
    if (gone.contains(found.by_id.at(id)))
      throw input_error(fmt::format("the spool of {} is gone: it was fetched, removed or has expired", id));
  }
  if (gone.size() == found.by_name.size()) write_output("No spool is left to fetch.\n");
  return 0;
}

const registration transfer_data_command({"transfer_data", "condor_transfer_data",
                                          "Fetch the results of spooled jobs", run_transfer_data});

}  // namespace

}  // namespace troupe::cli
