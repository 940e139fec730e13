#include <fmt/format.h>

#include <cstdio>
#include <ctime>
#include <set>
#include <thread>

#include "cli/client/destination.hpp"
#include "cli/command.hpp"
#include "cli/dag/run_workflow.hpp"
#include "cli/options.hpp"
#include "cli/progress/follower.hpp"
#include "cli/progress/job_files.hpp"
#include "cli/progress/summary.hpp"
#include "cli/progress/wording.hpp"
#include "cli/spooling/download.hpp"
#include "cli/spooling/upload.hpp"
#include "cli/submission.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

struct run_request {
  /// The file and the assignments, as they were typed.
  std::vector<std::string> operands;
  bool fit = false;
  bool spool = false;
};

run_request read_run_request(arguments words) {
  run_request request;
  std::string first;
  options("troupe run",
          "Runs the jobs of an HTCondor submit file, shows their progress and sums up what went wrong.\n"
          "Exits with 0 only if every job succeeded. Ctrl-C leaves the jobs running.",
          "troupe run --fit sweep.sub seed=42")
      .flag("--fit", "lower requests and set aside requirements that no machine can meet", request.fit)
      .flag("--spool", "send the inputs to the server and fetch the results, as after a login", request.spool)
      .positional("FILE", "the submit file, a workflow's FILE.dag, or - for standard input", first)
      .positional("NAME=VALUE", "a macro or command, as if it stood at the top of the file", request.operands)
      .parse(words);
  request.operands.insert(request.operands.begin(), first);
  return request;
}

submit::submit_file file_to_run(const run_request& request, const config::settings& settings) {
  std::vector<std::string> paths;
  submit::assignments preset;
  for (const std::string& word : request.operands) {
    if (!take_assignment(word, preset)) paths.push_back(word);
  }
  if (paths.empty()) throw input_error("give a submit file");
  if (paths.size() > 1)
    throw input_error(fmt::format("give one submit file, not {}", fmt::join(paths, " and ")));
  submit::submit_file file = read_submit_file(paths.front());
  file.preset = std::move(preset);
  file.warn_of_unused = settings.boolean("WARN_ON_UNUSED_SUBMIT_FILE_MACROS");
  return file;
}

/// A personal pool that has just started answers a moment before its machine has reported.
progress::fit_check await_machines(client& node) {
  using namespace std::chrono_literals;
  const auto give_up = progress::clock::now() + 5s;
  for (;; std::this_thread::sleep_for(5ms)) {
    progress::fit_check pool = progress::machines_of(node);
    if (pool.has_machines() || !node.node().personal || progress::clock::now() >= give_up) return pool;
  }
}

/// Returns the jobs that fit no machine, after `--fit` has done what it can. Throws if none could ever run.
progress::fit_report check_fit(submit::submission& cluster, const run_request& request,
                               const config::settings& settings, client& node) {
  namespace attr = progress::attr;
  const std::string& user = node.node().user;
  const classad::ad from_server{{attr::owner, user},
                                {attr::user, user + '@' + settings.string("UID_DOMAIN")},
                                {attr::cluster_id, cluster.cluster.value_or(1)},
                                {attr::total_submit_procs, cluster.jobs.size()},
                                {attr::q_date, std::time(nullptr)},
                                {attr::entered_current_status, std::time(nullptr)}};
  progress::fit_check pool = await_machines(node);
  if (request.fit) {
    const progress::fit_report mended = progress::fit_submission(cluster, from_server, pool);
    if (mended.has_remedies()) {
      fmt::print(stderr, "--fit changed {}:\n{}", progress::jobs_text(std::ssize(mended.jobs())),
                 mended.remedies());
    }
  }
  progress::fit_report misfits = progress::examine_submission(cluster, from_server, pool);
  if (!node.node().personal || misfits.lasting() < cluster.jobs.size()) return misfits;

  std::string text = "no job can run on this machine, so nothing was queued:\n" + misfits.problems();
  if (misfits.has_remedies()) {
    text += fmt::format("To adapt the jobs to it, add --fit:\n  {}",
                        progress::command_text("run --fit", request.operands));
  }
  throw input_error(std::string(trim(text)));
}

/// Only the server can tell whether all the inputs are there, and it wants the folders first.
submit_receipt post_with_folders(const submit::submission& cluster, client& node) {
  const std::vector<std::filesystem::path> created = progress::create_output_folders(cluster);
  submit_receipt receipt;
  try {
    receipt = post(cluster, node);
  } catch (const input_error&) {
    if (still_answers(node)) progress::remove_folders(created);
    throw;
  }
  std::set<std::string> names;
  for (const auto& folder : created) names.insert(progress::path_text(folder.native()) + '/');
  if (names.size() > 3) {
    fmt::print(stderr, "Created {} folders: {}\n", names.size(), progress::paths_text(names));
  } else if (!names.empty()) {
    fmt::print(stderr, "Created the folder{} {}\n", names.size() > 1 ? "s" : "", fmt::join(names, ", "));
  }
  return receipt;
}

std::string bring_home(client node, int cluster) {
  job_selection wanted;
  wanted.add_id(std::to_string(cluster));
  std::string lines;
  for (const auto& [spool, results] : spooling::find_spools(node, wanted).by_name) {
    const auto fetched = results.fetch(node);
    if (!fetched) continue;
    if (fetched->are_final) spooling::remove_spool(node, spool);
    lines += fmt::format("Fetched {}.\n", to_string(*fetched));
  }
  if (lines.empty()) throw input_error(fmt::format("the spool of cluster {} is gone", cluster));
  return lines;
}

int run_and_follow(arguments words) {
  const run_request request = read_run_request(words);
  if (is_workflow_file(request.operands.front())) {
    if (request.fit || request.spool)
      throw input_error("a workflow takes neither --fit nor --spool: its jobs are made as it runs");
    return run_workflow(request.operands);
  }
  const config::settings settings = config::settings::load("SUBMIT");
  const submit::submit_file file = file_to_run(request, settings);
  client node = connect(settings);
  node.server();
  submit::submission cluster = prepare(file, settings, node);
  std::ranges::for_each(cluster.warnings, warn);
  if (cluster.jobs.empty()) throw input_error(fmt::format("{} queues no job", file.name));
  progress::fit_report misfits = check_fit(cluster, request, settings, node);

  const auto began = progress::clock::now();
  const bool is_spooled = spooling::needs_spool(cluster, node, request.spool);
  std::int64_t seq = 0;
  const auto queue = [&](const submit::submission& ready) {
    // From here on, a Ctrl-C must still tell what was queued.
    progress::catch_interrupts();
    seq = node.node(true).seq;
    return is_spooled || node.where().remote ? post(ready, node) : post_with_folders(ready, node);
  };
  const submit_receipt receipt = is_spooled ? spooling::post_spooled(cluster, node, queue) : queue(cluster);
  std::ranges::for_each(std::span(receipt.warnings).subspan(cluster.warnings.size()), warn);
  fmt::print("Submitted {} as cluster {}.\n", progress::jobs_text(receipt.count), receipt.cluster);
  std::fflush(stdout);

  const auto id = static_cast<int>(receipt.cluster);
  progress::follow_choice choice;
  if (is_spooled) choice.fetch = [&node, id] { return bring_home(client(node.where()), id); };
  progress::follower jobs(node, {std::to_string(id)}, std::move(choice));
  jobs.adopt(std::exchange(cluster, {}), id, seq, began);
  misfits.set_cluster(id);
  jobs.explain(misfits);
  return jobs.follow();
}

const registration run_command({"run", "", "Run a submit file's jobs and watch them to the end",
                                run_and_follow});

}  // namespace

}  // namespace troupe::cli
