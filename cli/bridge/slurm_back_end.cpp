#include "cli/bridge/slurm_back_end.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/outcome.hpp"
#include "cli/bridge/batch_script.hpp"
#include "cli/bridge/slurm_client.hpp"
#include "runtime/submit/grid.hpp"
#include "runtime/submit/match_macros.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli::slurm {

namespace {

namespace attr = actors::attr;
using actors::grid_ending;
using actors::queue::hold_code;
using bridge::remote_job;
using bridge::remote_state;

std::vector<std::string> sbatch_options(const remote_job& job) {
  const classad::ad& ad = job.ad;
  std::vector<std::string> options;
  const auto request = [&](const classad::name& attribute, std::string_view option) {
    if (const auto amount = ad.integer(attribute).value_or(0); amount > 0)
      options.push_back(fmt::format("{}{}", option, amount));
  };
  request(attr::request_cpus, "--cpus-per-task=");
  request(attr::request_memory, "--mem=");
  request("RequestGPUs", "--gres=gpu:");
  std::vector<std::int64_t> limits;
  for (const classad::name& limit :
       {classad::name("BatchRuntime"), attr::allowed_execute_duration, attr::allowed_job_duration}) {
    if (const auto seconds = ad.integer(limit).value_or(0); seconds > 0) limits.push_back(seconds);
  }
  if (!limits.empty()) options.push_back(time_option(std::ranges::min(limits)));
  if (const auto queue = ad.string("BatchQueue"))
    options.push_back("--partition=" + submit::parse_batch_queue(*queue));
  if (const auto project = ad.string("BatchProject")) options.push_back("--account=" + *project);
  for (std::string& word : submit::parse_sbatch_options(ad.string("BatchExtraSubmitArgs").value_or("")))
    options.push_back(std::move(word));
  // These go first, so that a word among the user's that is no option cannot end them. The script opens the
  // job's files, since sbatch would expand a % in their names.
  options.insert(options.begin(),
                 {"--job-name=" + job.ticket, "--no-requeue", "--chdir=/", "--output=/dev/null"});
  return options;
}

/// A crash can leave two Slurm jobs with one name. The one that loses the claim completes at once.
int weight_of(const remote_state& state) {
  if (state.stage == remote_state::phase::over) return state.status == "COMPLETED" ? 0 : 1;
  return state.stage == remote_state::phase::waiting ? 2 : 3;
}

grid_ending hold_for(hold_code code, std::string reason) {
  return {grid_ending::kind::held, static_cast<int>(code), std::move(reason)};
}

/// Set if Slurm has ended the job, and not the job itself.
std::optional<grid_ending> verdict_of_slurm(const remote_job& job) {
  const auto told = [&](std::string_view what) { return fmt::format("Slurm's job {} {}", job.id, what); };
  if (job.status == "CANCELLED") return hold_for(hold_code::unspecified, told("was cancelled in Slurm"));
  if (job.status == "OUT_OF_MEMORY") return hold_for(hold_code::unspecified, told("ran out of memory"));
  if (job.status == "TIMEOUT" || job.status == "DEADLINE")
    return hold_for(hold_code::job_execute_exceeded, told("reached its time limit"));
  if (job.status == "NODE_FAIL" || job.status == "BOOT_FAIL" || job.status == "PREEMPTED")
    return grid_ending{grid_ending::kind::interrupted, 0, told("ended as " + job.status)};
  return std::nullopt;
}

class slurm_back_end : public bridge::back_end {
public:
  remote_state start(const remote_job& job) override {
    const job_record record(job);
    if (record.is_claimed()) return {job.ticket, remote_state::phase::over};
    if (submit::has_match_macros(job.ad))
      throw input_error("A job for Slurm has no machine's ad to expand $$() from");
    const actors::queue::file_plan plan = plan_shared_files(job);
    record.prepare(plan);
    return {job.ticket, remote_state::phase::waiting,
            submit(sbatch_options(job), batch_script(job.ad, plan.paths, record)), "PENDING"};
  }

  std::vector<remote_state> survey(std::span<const remote_job> jobs) override {
    std::map<std::string, remote_state> known;
    for (const remote_state& state : list_jobs()) {
      const auto [entry, is_new] = known.emplace(state.ticket, state);
      if (!is_new && weight_of(state) > weight_of(entry->second)) entry->second = state;
    }
    std::vector<remote_state> states;
    for (const remote_job& job : jobs) {
      if (auto found = known.extract(job.ticket)) states.push_back(std::move(found.mapped()));
    }
    return states;
  }

  grid_ending collect(const remote_job& job) override {
    const job_record record(job);
    const std::optional<grid_ending> ending = record.read_ending();
    const std::optional<grid_ending> verdict = verdict_of_slurm(job);
    // A job that had finished must not run again because its node failed afterwards.
    const bool had_finished = ending && ending->how == grid_ending::kind::exited;
    if (verdict && !(had_finished && verdict->how == grid_ending::kind::interrupted)) return *verdict;
    if (!ending) throw bridge::no_result(cause_of_silence(job, record));
    if (ending->how == grid_ending::kind::held) return *ending;
    const actors::queue::file_plan plan = plan_shared_files(job);
    const process::job_ended ended{.code = ending->number, .by_signal = !had_finished};
    if (!plan.outputs || !actors::queue::returns_outputs(job.ad, ended)) return *ending;
    const process::failure failed = record.deliver(plan);
    return failed ? hold_for(hold_code::transfer_output_error, "Cannot return the outputs: " + failed.text)
                  : *ending;
  }

  void cancel(std::span<const remote_job> jobs) override {
    for (const remote_job& job : jobs) job_record(job).forbid_start();
    std::vector<std::string> ids;
    for (const remote_state& state : list_jobs()) {
      if (state.stage != remote_state::phase::over &&
          std::ranges::count(jobs, state.ticket, &remote_job::ticket) > 0)
        ids.push_back(state.id);
    }
    slurm::cancel(ids);
  }

  void forget(const remote_job& job) override { job_record(job).remove(); }

private:
  static std::string cause_of_silence(const remote_job& job, const job_record& record) {
    if (job.status == "FAILED" && !record.is_claimed()) {
      return fmt::format("Slurm's job {} failed before it began. Can Slurm's nodes write to {}?", job.id,
                         job.folder);
    }
    return fmt::format("The job has vanished from Slurm, where it was job {}, and has left no exit status",
                       job.id.empty() ? job.ticket : job.id);
  }
};

}  // namespace

}  // namespace troupe::cli::slurm

namespace troupe::cli {

std::unique_ptr<actors::bridge::back_end> make_slurm_back_end() {
  return std::make_unique<slurm::slurm_back_end>();
}

}  // namespace troupe::cli
