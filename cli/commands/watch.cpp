#include <fmt/format.h>

#include <charconv>
#include <set>

#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/progress/follower.hpp"

namespace troupe::cli {

namespace {

struct watch_request {
  job_selection named;
  /// The clusters of the queued jobs that meet any of these are watched too.
  std::vector<classad::expr> wanted;
  destination server;
  progress::follow_choice choice;
};

/// A handler for a flag that takes one value or more.
flags::handler for_each_value(std::function<void(const std::string&)> take) {
  return [take = std::move(take)](flag_reader& flag) {
    for (std::optional word = flag.value(); word; word = flag.optional_value()) take(*word);
  };
}

progress::clock::duration interval_of(const std::string& word) {
  double seconds = 0;
  const char* end = word.data() + word.size();
  if (std::from_chars(word.data(), end, seconds).ptr != end || !(seconds > 0 && seconds <= 86400)) {
    throw input_error(fmt::format("-interval needs a number of seconds, up to a day, not '{}'", word));
  }
  return std::chrono::duration_cast<progress::clock::duration>(std::chrono::duration<double>(seconds));
}

void add_tracking_flags(flags& line, watch_request& request) {
  const auto having = [&request](const char* attribute) {
    return for_each_value([&request, attribute](const std::string& text) {
      request.wanted.push_back(equals_text(attribute, text));
    });
  };
  line.on("cl|usters ID...", "these clusters",
          for_each_value([&request](const std::string& id) { request.named.add_id(id); }))
      .on("us|ers USER...", "the queued jobs of these users", having("Owner"))
      .on("al|lusers", "everybody's queued jobs",
          [&request](flag_reader&) { request.wanted.emplace_back(true); })
      .on("b|atches NAME...", "the queued jobs with these batch names", having("JobBatchName"))
      .on("l|arger-than ID", "the queued clusters from this one on",
          [&request](flag_reader& flag) {
            request.wanted.push_back(classad::parse_expr(fmt::format("ClusterId >= {}", flag.integer())));
          })
      .on("sc|hedd SERVER", "this queue server of the pool", request.server.name)
      .on("coll|ector HOST[:PORT]", "the pool, which must be this node's", request.server.pool)
      .refuse("f|iles", "Troupe follows the queue, not logs. Give the clusters, or use condor_wait");
}

void add_display_flags(flags& line, progress::display_choice& shown) {
  const auto toggle = [&line](std::string_view spec, std::string_view help, bool& setting) {
    line.on(spec, "", setting);
    line.on(fmt::format("no-{}", spec), help, [&setting](flag_reader&) { setting = false; });
  };
  toggle("p|rogress", "show only the summary", shown.shows_progress);
  toggle("re|fresh", "print plain lines, also on a terminal", shown.redraws);
  toggle("colo|r", "draw the bar without colour", shown.style.color);
  line.on("i|nterval SECONDS", "between updates",
          [&shown](flag_reader& flag) { shown.interval = interval_of(flag.value()); });
  // These ask for what happens anyway.
  for (const char* spec : {"summary", "no-t|able", "no-ro|w-progress", "no-u|pdated-at", "no-a|bbreviate",
                           "no-e|xit-on-key-press"}) {
    line.on(spec, "", [](flag_reader&) {});
  }
  for (const char* spec :
       {"no-s|ummary", "t|able", "ro|w-progress", "up|dated-at", "ab|breviate", "exit-|on-key-press",
        "g|roupby KEY", "summary-|type TYPE", "di|splay-exited", "no-di|splay-exited",
        "exite|d-row-decay TIME", "dec|ay-start-at-read", "no-de|cay-start-at-read"}) {
    line.ignore(spec);
  }
}

watch_request read_watch_request(arguments words) {
  watch_request request;
  flags line(
      "troupe watch [FLAG...] [ID...]",
      "Shows the progress of jobs until they have ended or are held, and sums up as 'troupe run' does.\n"
      "By default it watches your clusters in the queue. Exits with 0 only if every job succeeded.",
      "troupe watch 12");
  add_tracking_flags(line, request);
  line.on("exit WHO,STATE[,STATUS]", "exit when all, any or none are active, done, idle or held",
          [&request](flag_reader& flag) { request.choice.exits.emplace_back(flag.value()); });
  add_display_flags(line, request.choice.shown);
  for (const std::string& id : line.with_common_flags().parse(words)) request.named.add_id(id);
  return request;
}

int run_watch(arguments words) {
  watch_request request = read_watch_request(words);
  client node = connect(config::settings::load(), request.server);
  node.server();
  const std::vector<std::string> given_ids = request.named.ids;
  if (request.wanted.empty() && !request.named.names_jobs()) {
    request.wanted.push_back(equals_text("Owner", node.node().user));
  }
  if (!request.wanted.empty()) {
    std::set<int> clusters;
    node.queue({.constraint = to_string(classad::any_of(request.wanted)), .projection = {"ClusterId"}},
               [&clusters](const classad::ad& job) {
                 clusters.insert(progress::id_of(job).cluster);
                 return true;
               });
    for (const int cluster : clusters) request.named.add_id(std::to_string(cluster));
  }
  if (!request.named.names_jobs()) {
    fmt::print("No jobs to watch. 'troupe watch ID' sums up a cluster that has ended.\n");
    return 0;
  }
  std::set<std::string> servers;
  if (!request.wanted.empty()) servers.insert(node.node().id);
  for (const std::string& id : given_ids) {
    if (node.node().personal || servers.size() > 1) break;
    node.turn_to(id);
    servers.insert(node.node().id);
  }
  request.choice.is_spread = servers.size() > 1;
  progress::follower jobs(node, request.named.ids, std::move(request.choice));
  jobs.attach();
  progress::catch_interrupts();
  return jobs.follow();
}

const registration watch_command({"watch", "condor_watch_q", "Watch jobs to their end", run_watch});

}  // namespace

}  // namespace troupe::cli
