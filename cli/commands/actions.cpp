// `rm`, `hold`, `release` and `vacate_job`, which differ in a few words and flags.
#include <fmt/format.h>

#include "cli/client/pool_action.hpp"
#include "cli/command.hpp"
#include "cli/output/action_report.hpp"

namespace troupe::cli {

namespace {

/// The command line that they share. Each adds its own flags to `line` before `run`.
class action_command {
public:
  action_command(std::string_view name, const action_words& chosen, std::string_view description,
                 std::string_view example)
      : words(&chosen),
        line(fmt::format("troupe {} [CLUSTER | CLUSTER.PROC | USER]... [FLAG]...", name), description,
             example) {}

  int run(arguments given) {
    read(given);
    action.verb = words->verb;
    action.select = jobs_.selectors();
    const auto settings = config::settings::load();
    if (words == &force_remove_words && !settings.boolean("ALLOW_FORCE_RM")) {
      settings.reject("ALLOW_FORCE_RM", "the administrator has disabled -forcex");
    }
    const pool_action done = act_in_pool(settings, where_, action);
    action_report report = report_action(*words, jobs_, done.results, done.lacks_servers);
    // Clearing a queue that is empty already is no failure. Not finding a job by its id is one.
    if (done.queues_are_empty) report = {.out = "", .errors = "There are no jobs in the queue\n"};
    if (with_totals_) report.out.insert(0, action_totals(jobs_, done.results));
    report.errors += done.troubles;
    // A reader that has gone must not turn the outcome into an error.
    std::fputs(report.out.c_str(), stdout);
    std::fflush(stdout);
    std::fputs(report.errors.c_str(), stderr);
    return report.failed || !done.troubles.empty() ? 1 : 0;
  }

  const action_words* words;
  flags line;
  job_action action;

private:
  void read(arguments given) {
    bool all = false;
    bool only_held = false;
    line.on("a|ll", "all the jobs that you may change", all);
    jobs_.add_to(line);
    if (words != &vacate_words) {
      line.on("held", "only those that are held", only_held).on("hol|d", "", only_held);
      line.on("r|eason TEXT", "the reason to record", action.reason);
    }
    line.on("tot|als", "also print counts", with_totals_);
    where_.add_with_global_to(line);
    line.refuse("ad|dr", "name the server with -name").ignore("l|ong").with_common_flags();
    for (const auto& word : line.parse(given)) jobs_.add(word);
    const bool selects = jobs_.names_jobs() || !jobs_.clauses.empty();
    if (all && selects) throw input_error("-all cannot go with jobs, users or -constraint");
    if (!all && !selects && !only_held) {
      throw input_error("You did not specify any jobs. Name a job, a cluster or a user, or give -all.");
    }
    if (only_held) jobs_.clauses.push_back(classad::parse_expr("JobStatus == 5"));
  }

  destination where_;
  job_selection jobs_;
  bool with_totals_ = false;
};

int run_rm(arguments words) {
  action_command rm("rm", remove_words, "Removes jobs from the queue, and stops those that run.",
                    "troupe rm 12.0 13");
  rm.line.on("f|orcex", "drop removed jobs that are still in the queue",
             [&](flag_reader&) { rm.words = &force_remove_words; });
  rm.line.refuse("tr|ansfer", "a removed job's files do not come back");
  return rm.run(words);
}

int run_hold(arguments words) {
  action_command hold("hold", hold_words,
                      "Keeps jobs from running until they are released, and stops those that run.",
                      "troupe hold 12 -reason 'waiting for new data'");
  hold.line.on("s|ubcode N", "the HoldReasonSubCode to record",
               [&](flag_reader& reader) { hold.action.subcode = reader.integer(); });
  return hold.run(words);
}

int run_release(arguments words) {
  return action_command("release", release_words, "Lets held jobs run again.", "troupe release -all")
      .run(words);
}

int run_vacate_job(arguments words) {
  action_command vacate("vacate_job", vacate_words,
                        "Evicts running jobs, which then wait for a machine again.",
                        "troupe vacate_job 12.0");
  vacate.line.on("f|ast", "kill them at once, and save nothing",
                 [&](flag_reader&) { vacate.words = &vacate_fast_words; });
  return vacate.run(words);
}

const registration vacate_job_command({"vacate_job", "condor_vacate_job", "Evict running jobs",
                                       run_vacate_job});
const registration rm_command({"rm", "condor_rm", "Remove jobs", run_rm});
const registration hold_command({"hold", "condor_hold", "Hold jobs", run_hold});
const registration release_command({"release", "condor_release", "Release held jobs", run_release});

}  // namespace

}  // namespace troupe::cli
