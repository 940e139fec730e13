#include "actors/bridge/back_end.hpp"

#include "runtime/system/text.hpp"

namespace troupe::actors::bridge {

namespace {

remote_result perform_for_one(back_end& system, step what, const remote_job& job) {
  remote_result result{{job.ticket, remote_state::phase::over}};
  if (what == step::forget) {
    system.forget(job);
    return result;
  }
  try {
    if (what == step::start) result.state = system.start(job);
    if (what == step::collect) result.ending = system.collect(job);
  } catch (const unavailable&) {
    throw;
  } catch (const std::exception& fault) {
    result.ending = {grid_ending::kind::held, 0, one_line(fault.what())};
    result.doubtful = dynamic_cast<const no_result*>(&fault) != nullptr;
  }
  return result;
}

}  // namespace

remote_answer perform(back_end& system, const remote_call& call) {
  remote_answer answer{.number = call.number};
  try {
    if (call.what == step::survey) {
      for (remote_state& state : system.survey(call.jobs)) answer.results.push_back({std::move(state)});
    } else if (call.what == step::cancel) {
      system.cancel(call.jobs);
      for (const remote_job& job : call.jobs) answer.results.push_back({{job.ticket}});
    } else {
      for (const remote_job& job : call.jobs)
        answer.results.push_back(perform_for_one(system, call.what, job));
    }
  } catch (const std::exception& fault) {
    answer.trouble = one_line(fault.what());
  }
  return answer;
}

}  // namespace troupe::actors::bridge
