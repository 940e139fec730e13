#include "actors/gateway/job_states.hpp"

#include <fmt/format.h>

#include "actors/protocol/attributes.hpp"
#include "runtime/submit/universe.hpp"

namespace troupe::actors::gateway {

namespace {

job_explained explain_hold(const classad::ad& job) {
  constexpr std::int64_t held_by_a_person = 1;
  const std::int64_t code = job.integer(attr::hold_reason_code).value_or(0);
  job_explained why{
      .summary = "The job is held: " + job.string(attr::hold_reason).value_or("no reason was given"),
      .evidence = {fmt::format("HoldReasonCode = {}, HoldReasonSubCode = {}", code,
                               job.integer(attr::hold_reason_sub_code).value_or(0))},
      .remedy =
          fmt::format("Mend the cause, if there is one, and run 'troupe release {}.{}'.",
                      job.integer(attr::cluster_id).value_or(0), job.integer(attr::proc_id).value_or(0))};
  const classad::expr* policy = job.find(attr::periodic_release);
  why.stuck = !policy || *policy == false || code == held_by_a_person;
  if (!why.stuck) why.evidence.push_back("It is released once this holds: " + to_string(*policy));
  return why;
}

job_explained explain_turn(const classad::ad& job) {
  const std::int64_t cluster = job.integer(attr::cluster_id).value_or(0);
  return {.summary =
              fmt::format("The job waits for its turn: max_materialize lets cluster {} have {} active jobs.",
                          cluster, job.integer(attr::job_materialize_limit).value_or(0)),
          .evidence = {"Jobs take their turns in order, as active ones end or are held"},
          .remedy = fmt::format("To allow more, run 'troupe qedit {} JobMaterializeLimit N'.", cluster)};
}

std::string ending_of(const classad::ad& job) {
  return job.boolean(attr::exit_by_signal).value_or(false)
             ? fmt::format("was killed by signal {}", job.integer(attr::exit_signal).value_or(0))
             : fmt::format("exited with code {}", job.integer(attr::exit_code).value_or(0));
}

job_explained explain_grid_job(const classad::ad& job) {
  const std::string resource = job.string("GridResource").value_or("");
  job_explained why{fmt::format("The job waits to be handed to {}.", resource)};
  if (const auto id = job.string("GridJobId")) {
    why.summary = fmt::format("The job is {} as {}.", job.string("GridJobStatus").value_or("known"), *id);
  } else if (!job.string("GridHandOver")) {
    why.evidence.emplace_back("Its owner has GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE jobs there");
  }
  if (const auto cause = job.string("GridResourceUnavailableReason"))
    why.evidence.push_back("The bridge is backing off: " + *cause);
  return why;
}

}  // namespace

std::string_view state_word(const classad::ad& job) {
  switch (job.integer(attr::job_status).value_or(0)) {
    case 1:
      return "idle";
    case 3:
      return "removed";
    case 4:
      return "completed";
    case 5:
      return "held";
    default:
      return "running";
  }
}

std::optional<job_explained> explain_by_state(const classad::ad& job) {
  const std::string_view state = state_word(job);
  if (state == "held") return explain_hold(job);
  if (state == "completed") return job_explained{fmt::format("The job has finished: it {}.", ending_of(job))};
  if (state == "removed") {
    return job_explained{"The job was removed: " +
                         job.string(attr::remove_reason).value_or("no reason was given")};
  }
  if (state == "idle" && job.contains(attr::awaits_turn)) return explain_turn(job);
  const auto universe = submit::universe_numbered(job.integer(attr::job_universe).value_or(0));
  if (universe == submit::universe::grid) return explain_grid_job(job);
  if (state == "running") {
    return job_explained{
        fmt::format("The job is running on {}.", job.string(attr::remote_host).value_or("a slot"))};
  }
  if (universe != submit::universe::local && universe != submit::universe::scheduler) return std::nullopt;
  const classad::expr* requirements = job.find(attr::requirements);
  return job_explained{
      .summary = "The job runs beside its queue server, and waits for no match.",
      .evidence = {
          "It starts when few enough of its owner's local jobs run, and the server's machine meets: " +
          to_string(requirements ? *requirements : classad::expr(true))}};
}

}  // namespace troupe::actors::gateway
