#include "actors/queue/checkpoint/checkpoint_rules.hpp"

#include <csignal>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/checkpoint/checkpoints.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/signals.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::queue {

namespace {

const classad::name checkpoint_exit_code{"SuccessCheckpointExitCode"};

bool checkpoints_itself(const classad::ad& job) {
  static const classad::name wanted{"WantFTOnCheckpoint"};
  return job.boolean(wanted).value_or(job.contains(checkpoint_exit_code));
}

bool saves_at_eviction(const classad::ad& job) {
  return iequals(job.string(attr::when_to_transfer_output).value_or(""), "ON_EXIT_OR_EVICT");
}

}  // namespace

bool is_checkpoint_exit(const classad::ad& job, const process::job_ended& ended) {
  static const classad::name by_signal{"SuccessCheckpointExitBySignal"};
  static const classad::name signal{"SuccessCheckpointExitSignal"};
  if (!checkpoints_itself(job) || ended.by_signal != job.boolean(by_signal).value_or(false)) return false;
  return ended.by_signal ? submit::signal_of(job, signal) == ended.code
                         : job.integer(checkpoint_exit_code) == ended.code;
}

bool is_worth_saving(const classad::ad& job, const process::job_ended& ended,
                     std::optional<stop_reason> stop) {
  if (stop == stop_reason::remove || stop == stop_reason::vacate_fast) return false;
  // A job that was killed may have been half-way through writing its state.
  if (ended.passed_memory_mib > 0 || (ended.stopped && ended.by_signal && ended.code == SIGKILL))
    return false;
  return is_checkpoint_exit(job, ended) || (ended.stopped && saves_at_eviction(job));
}

void plan_resumption(const classad::ad& job, const std::string& spool, file_plan& plan) {
  static const classad::name erases{"EraseOutputAndErrorOnRestart"};
  process::run_terms& terms = plan.paths.terms;
  terms.may_run_again = checkpoints_itself(job);
  terms.appends = job.integer(checkpoints_taken).value_or(0) > 0 &&
                  (terms.may_run_again || !job.boolean(erases).value_or(true));
  const std::string name = checkpoint_of(job);
  if (name.empty() || !plan.outputs) return;
  const std::string folder = checkpoint_folder(spool, job.string(attr::owner).value_or(""));
  plan.inputs.push_back({.path = folder + '/' + name + '/', .restored = true});
  plan.paths.has_inputs = true;
}

process::output_placement plan_checkpoint(const classad::ad& job, const std::string& folder) {
  static const classad::name checkpoint_files{"TransferCheckpoint"};
  std::optional<std::string> listed = job.string(checkpoint_files);
  if (!listed) listed = job.string(attr::transfer_output);
  // Each file must come back to where it was, so paths are always kept.
  process::output_selection files{.new_files = !listed,
                                  .names = submit::parse_file_list(listed.value_or("")),
                                  .keep_relative_paths = true,
                                  .with_streamed = true};
  for (const classad::name& stream : {attr::out, attr::err})
    std::erase(files.names, job.string(stream).value_or(""));
  process::output_placement placement{.folder = folder, .selection = std::move(files), .makes_folder = true};
  for (const char* stream : {process::sandbox_stdout, process::sandbox_stderr})
    placement.remaps.push_back({stream, folder + '/' + stream});
  return placement;
}

}  // namespace troupe::actors::queue
