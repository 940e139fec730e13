#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/client/destination.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "cli/progress/wording.hpp"
#include "cli/spooling/upload.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

std::map<std::string, std::set<std::int64_t>> clusters_by_spool(client& node) {
  std::map<std::string, std::set<std::int64_t>> clusters;
  const job_query query{.owners = {node.node().user},
                        .constraint = "SpoolName =!= undefined",
                        .projection = {"SpoolName", "ClusterId"}};
  const auto take = [&clusters](const classad::ad& job) {
    clusters[job.string("SpoolName").value_or("")].insert(required_integer(job, "ClusterId"));
    return true;
  };
  node.queue(query, take);
  node.history(query, take);
  return clusters;
}

void list_own_spools(client& node) {
  const auto size_of = [](const classad::ad& object, const char* key) {
    return progress::size_text(static_cast<double>(required_integer(object, key)) / 1024);
  };
  const classad::ad listed = node.request({.path = "/v1/spools"});
  const std::vector<classad::ad> spools = classad::nested_ads(listed, "spools");
  std::string text;
  if (!spools.empty()) {
    auto clusters = clusters_by_spool(node);
    table rows({{"SPOOL"}, {"SIZE", 0, align::right}, {"CHANGED"}, {"CLUSTERS"}});
    for (const classad::ad& each : spools) {
      const std::string name = required_string(each, "spool");
      rows.add({name, size_of(each, "bytes"), format_timestamp(required_integer(each, "changed")),
                fmt::to_string(fmt::join(clusters[name], " "))});
    }
    rows.flush(text);
  }
  write_output(text + fmt::format("{} spool(s) use {} of {}.\n", spools.size(), size_of(listed, "used"),
                                  size_of(listed, "quota")));
}

int run_spools(arguments words) {
  std::vector<std::string> removed;
  destination server;
  options("troupe spools", "Lists your spools on a queue server: the inputs and results of spooled jobs.",
          "troupe spools")
      .value("--remove", "SPOOL", "instead, remove a spool with all its files", removed)
      .value("--name", "SERVER", "the queue server", server.name)
      .parse(words);
  client node = connect(config::settings::load(), server);
  node.server();
  if (removed.empty()) list_own_spools(node);
  for (const std::string& spool : removed) {
    body_of(spooling::remove_spool(node, spool));
    write_output(fmt::format("Removed the spool {}\n", spool));
  }
  return 0;
}

const registration spools_command({"spools", "", "List or remove your spooled files", run_spools});

}  // namespace

}  // namespace troupe::cli
