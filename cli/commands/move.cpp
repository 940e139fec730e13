#include <fmt/format.h>

#include <thread>

#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/action_report.hpp"
#include "cli/output/field.hpp"
#include "cli/output/terminal.hpp"

namespace troupe::cli {

namespace {

struct move_request {
  destination from;
  job_selection jobs;
  std::string to;
  bool all = false;
  bool waits = false;
};

move_request read_move_request(arguments words) {
  move_request request;
  std::vector<std::string> named;
  std::vector<std::string> constraints;
  options("troupe move",
          "Moves jobs that are not running to another queue server, with their ids and spooled files.",
          "troupe move 1200 1317.4 --to west")
      .positional("JOBS", "clusters and jobs, wherever they are, or this server's users", named)
      .target("--to", "NAME", "the server to take them; for --all, by default the one with the fewest jobs",
              request.to)
      .value("--constraint", "EXPR", "only the jobs of which EXPR is true", constraints)
      .flag("--all", "all that you may change at this server, to empty it", request.all)
      .flag("--wait", "with --all, go on until the running jobs have ended or moved too", request.waits)
      .target("--from", "NAME", "act at this server, and not at this node's", request.from.name)
      .parse(words);
  for (const std::string& word : named) request.jobs.add(word);
  for (const std::string& text : constraints)
    request.jobs.clauses.push_back(parse_argument("--constraint", text));
  if (request.all == (!named.empty() || !constraints.empty()))
    throw input_error("name jobs, users or a constraint, or else give --all");
  if (!request.all && request.to.empty()) throw input_error("name the server to take the jobs with --to");
  if (!request.all && request.waits) throw input_error("--wait goes with --all");
  return request;
}

struct move_target {
  std::string name;
  std::string id;
};

move_target least_busy_server(client& gateway) {
  const node_info own = gateway.server();
  std::optional<std::pair<std::int64_t, move_target>> best;
  for_each_server(gateway, [&](client& server) {
    const node_info& other = server.node();
    // A server of another UID_DOMAIN knows the caller by a longer name, and takes no jobs from here.
    if (other.id == own.id || other.user != own.user) return;
    const std::int64_t jobs = server.totals().all.total();
    if (!best || jobs < best->first) best = {jobs, {other.name, other.id}};
  });
  if (!best) throw input_error(fmt::format("no other queue server can take the jobs of {}", own.name));
  return best->second;
}

void report_moved(std::int64_t count, const std::string& to) {
  write_output(fmt::format("Moved {} job(s) to {}\n", count, printable(to)));
  std::fflush(stdout);
}

int move_named(client& gateway, const move_request& request) {
  const auto [results, missing] = gateway.move(request.jobs.selectors(), request.to);
  const action_result sum = sum_of(results);
  std::string complaints;
  for (std::size_t i = 0; i < request.jobs.ids.size() && missing.empty(); ++i) {
    if (results[i].matched + results[i].moving == 0)
      complaints += fmt::format("Job {} not found\n", request.jobs.ids[i]);
  }
  for (const std::string& cause : missing) complaints += printable(cause) + '\n';
  if (sum.denied > 0) complaints += fmt::format("Permission denied to move {} job(s)\n", sum.denied);
  if (sum.in_wrong_state() > 0)
    complaints += fmt::format("{} job(s) are running, and stay where they are\n", sum.in_wrong_state());
  if (sum.moving > 0)
    complaints += fmt::format("{} job(s) are already on their way to a server\n", sum.moving);
  if (sum.changed == 0 && complaints.empty()) complaints = "No job fits\n";
  if (sum.changed > 0) report_moved(sum.changed, request.to);
  fmt::print(stderr, "{}", complaints);
  return complaints.empty() ? 0 : 1;
}

int empty_server(client& gateway, const move_request& request) {
  constexpr std::chrono::seconds pause{1};
  const std::string from = printable(gateway.server().name);
  const move_target to =
      request.to.empty() ? least_busy_server(gateway) : move_target{request.to, request.to};
  std::int64_t moved = 0;
  std::int64_t staying = 0;
  for (bool has_waited = false;; has_waited = true) {
    const action_result result = gateway.move({{}}, to.id).results.front();
    moved += result.changed;
    staying = result.in_wrong_state() + result.moving;
    if (staying == 0 || !request.waits) break;
    if (!has_waited) fmt::print(stderr, "Waiting for {} running job(s) at {}\n", staying, from);
    std::this_thread::sleep_for(pause);
  }
  report_moved(moved, to.name);
  const std::int64_t left = gateway.totals().all.total();
  if (staying > 0) {
    fmt::print(
        stderr,
        "{} running job(s) stay at {}. --wait waits for them; 'troupe hold' stops them, and they can move.\n",
        staying, from);
  }
  if (left > staying)
    fmt::print(stderr, "{} job(s) at {} are other users', or have just been submitted\n", left - staying,
               from);
  return left == 0 ? 0 : 1;
}

int run_move(arguments words) {
  const move_request request = read_move_request(words);
  client gateway = connect(config::settings::load(), request.from);
  return request.all ? empty_server(gateway, request) : move_named(gateway, request);
}

const registration move_command({"move", "", "Move jobs to another queue server", run_move});

}  // namespace

}  // namespace troupe::cli
