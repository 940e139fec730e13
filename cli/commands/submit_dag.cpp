#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "cli/client/destination.hpp"
#include "cli/command.hpp"
#include "cli/dag/workflow_job.hpp"
#include "cli/flags.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

struct submit_dag_request {
  workflow_order order;
  /// The text of -insert_sub_file, which goes first, so that flags win.
  std::string inserted;
  /// These go last.
  std::vector<std::string> appended;
  bool only_describes = false;
  destination server;
};

flags::handler read_count(std::string_view name, std::optional<int>& count) {
  return [name, &count](flag_reader& flag) {
    const std::int64_t number = flag.integer();
    if (number < 0 || number >= INT_MAX) throw input_error(fmt::format("-{} cannot be {}", name, number));
    count = static_cast<int>(number);
  };
}

flags::handler set_truth(std::optional<bool>& truth, bool value) {
  return [&truth, value](flag_reader&) { truth = value; };
}

void add_workflow_flags(flags& line, dag::request& asked) {
  line.on("maxj|obs N", "at most N nodes have jobs at a time", read_count("maxjobs", asked.max_jobs))
      .on("maxi|dle N", "submit no more while N jobs are idle", read_count("maxidle", asked.max_idle))
      .on("maxpr|e N", "at most N PRE scripts at a time", read_count("maxpre", asked.max_pre))
      .on("maxpo|st N", "at most N POST scripts at a time", read_count("maxpost", asked.max_post))
      .on("maxh|old N", "at most N HOLD scripts at a time", read_count("maxhold", asked.max_hold))
      .on("f|orce", "start from the beginning, and rename the rescue files to *.old",
          set_truth(asked.force, true))
      .on("autor|escue 0|1", "whether to go on from the newest rescue file",
          [&](flag_reader& flag) { asked.auto_rescue = flag.integer() != 0; })
      .on("dores|cuefrom N", "go on from the rescue file of this number",
          read_count("dorescuefrom", asked.rescue_from))
      .on("res|cuefile FILE", "go on from this rescue file", asked.rescue_file)
      .on("alw|aysrunpost", "run a POST script even after its PRE script has failed",
          set_truth(asked.always_run_post, true))
      .on("dontal|waysrunpost", "", set_truth(asked.always_run_post, false))
      .on("used|agdir", "run each DAG file from its own folder", set_truth(asked.use_dag_dir, true))
      .on("outfile|_dir FOLDER", "where to write FILE.dagman.out", asked.outfile_dir)
      .on("con|fig FILE", "the workflow's own DAGMAN_* knobs", asked.config_file);
}

void add_workflow_job_flags(flags& line, submit_dag_request& request) {
  workflow_order& order = request.order;
  const auto batch_name = [&](flag_reader& flag) {
    request.appended.push_back(dag::string_command("JobBatchName", one_line(flag.value())));
  };
  const auto add_to = [](std::vector<std::string>& all, const std::vector<std::string>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  line.on("bat|ch-name NAME", "the name under which the queue lists the jobs", batch_name)
      .on("batch_name NAME", "", batch_name)
      .on("prio|rity N", "add N to each node's priority",
          [&](flag_reader& flag) {
            request.appended.push_back(fmt::format("priority = {}", flag.integer()));
          })
      .on("a|ppend COMMAND", "a submit command for the workflow's own job",
          [&](flag_reader& flag) { request.appended.push_back(flag.value()); })
      .on("insert_s|ub_file FILE", "a file of such commands",
          [&](flag_reader& flag) {
            const std::string path = flag.value();
            request.inserted = config::plain_text(read_file(path), path);
          })
      .on("import|_env", "take the whole environment along",
          [&](flag_reader&) { order.wanted_variables.emplace_back("*"); })
      .on("incl|ude_env NAME,...", "take these variables along",
          [&, add_to](flag_reader& flag) { add_to(order.wanted_variables, split_list(flag.value())); })
      .on("insert_e|nv NAME=VALUE;...", "set these variables",
          [&, add_to](flag_reader& flag) {
            add_to(order.set_variables, dag::parse_variable_list(flag.value()));
          })
      .on("not|ification WHEN", "mail about the workflow itself: Never, Complete, Error or Start",
          [&](flag_reader& flag) {
            order.commands.push_back("notification = " + dag::literal_text(flag.value()));
          })
      .on("suppress|_notification", "no mail about the nodes' jobs",
          [&](flag_reader&) { order.commands.emplace_back("MY.DAGMan_SuppressNotification = true"); })
      .on("no_s|ubmit", "only check the files, and write FILE.condor.sub for condor_submit",
          request.only_describes);
}

void add_foreign_workflow_flags(flags& line) {
  // These ask for what Troupe does anyway.
  for (const char* spec :
       {"up|date_submit", "no_r|ecurse", "dont_s|uppress_notification", "allowv|ersionmismatch"})
    line.on(spec, "", [](flag_reader&) {});
  for (const char* spec : {"verb|ose", "v", "de|bug LEVEL", "do_r|ecurse", "submitm|ethod N",
                           "lock|file FILE", "val|grind", "batch-id ID"}) {
    line.ignore(spec);
  }
  line.refuse("dagman PATH", "the queue server runs workflows itself")
      .refuse("dorec|overy",
              "a workflow goes on by itself after a crash, and from its rescue file after a failure")
      .refuse("load|_save FILE", "Troupe writes no save points. Give such a file to -rescuefile")
      .refuse("schedd-d|aemon-ad-file FILE", "use -name")
      .refuse("schedd-a|ddress-file FILE", "use -name");
}

submit_dag_request read_submit_dag_request(arguments words) {
  submit_dag_request request;
  flags line("troupe submit_dag [FLAG...] FILE...",
             "Checks DAGMan files and queues them as one workflow. After a failure, the same command\n"
             "goes on from the rescue file. Flags may be in any letter case.",
             "troupe submit_dag -maxjobs 100 analysis.dag");
  add_workflow_flags(line, request.order.asked);
  add_workflow_job_flags(line, request);
  add_foreign_workflow_flags(line);
  line.on("r|emote NAME", "", request.server.name);
  request.server.add_to(line);
  line.with_common_flags();

  std::vector<std::string> folded(words.begin(), words.end());
  for (std::string& word : folded) {
    if (word.starts_with('-')) word = to_lower(word);
  }
  request.order.asked.files = line.parse(folded);
  if (request.order.asked.files.empty()) throw input_error("give a DAG file");
  if (!request.inserted.empty())
    request.order.commands.insert(request.order.commands.begin(), request.inserted);
  std::ranges::move(request.appended, std::back_inserter(request.order.commands));
  return request;
}

int run_submit_dag(arguments words) {
  const submit_dag_request request = read_submit_dag_request(words);
  const config::settings settings = config::settings::load("SUBMIT");
  const workflow_job job = describe_workflow_job(request.order, settings);
  std::ranges::for_each(job.warnings, warn);
  if (request.only_describes) {
    // It holds the environment.
    replace_file(job.primary_path + ".condor.sub", job.description.bytes, 0600);
    fmt::print("-no_submit given, so nothing was queued. To queue the workflow:\n  condor_submit {}\n",
               job.description.name);
    return 0;
  }
  client node = connect(settings, request.server);
  const submit_receipt receipt = post_workflow(job, settings, node);
  if (!job.resumes_from.empty()) fmt::print("Running rescue DAG {}\n", job.resumes_from);
  fmt::print(
      "Log of DAGMan debugging messages                   : {}\n"
      "Log of the life of condor_dagman itself            : {}.dagman.log\n\n"
      "Submitting job(s).\n1 job(s) submitted to cluster {}.\n",
      job.report_path, job.primary_path, receipt.cluster);
  if (std::fflush(stdout) != 0) throw_errno("cannot write to standard output");
  std::ranges::for_each(receipt.warnings, warn);
  return 0;
}

const registration submit_dag_command({"submit_dag", "condor_submit_dag", "Queue a DAGMan workflow",
                                       run_submit_dag});

}  // namespace

}  // namespace troupe::cli
