#include "actors/bridge/call_format.hpp"

#include <tuple>

#include "runtime/classad/codec.hpp"
#include "runtime/system/codec.hpp"

// Both ends are the same program, so these are plain tuples.
namespace troupe::actors::bridge {

namespace {

using std::string;
using packed_job = std::tuple<string, string, string, string, classad::ad>;
using packed_call = std::tuple<string, string, int, std::vector<packed_job>>;
using packed_ending = std::optional<std::tuple<int, int, string>>;
using packed_result = std::tuple<string, int, string, string, string, packed_ending, bool>;
using packed_answer = std::tuple<string, std::vector<packed_result>>;

template <class Enum>
Enum checked_enum(int number, Enum last) {
  if (number < 0 || number > static_cast<int>(last)) throw std::out_of_range("a number is out of range");
  return static_cast<Enum>(number);
}

}  // namespace

std::string encode_call(const remote_call& call) {
  std::vector<packed_job> jobs;
  jobs.reserve(call.jobs.size());
  for (const remote_job& job : call.jobs)
    jobs.emplace_back(job.ticket, job.folder, job.id, job.status, job.ad);
  return encode(
      packed_call{call.bridge.resource, call.bridge.owner, static_cast<int>(call.what), std::move(jobs)});
}

remote_call decode_call(std::string_view bytes) {
  const auto [resource, owner, what, jobs] = decode<packed_call>(bytes);
  remote_call call{{resource, owner}, checked_enum(what, step::forget), {}};
  for (const auto& [ticket, folder, id, status, ad] : jobs)
    call.jobs.push_back({ticket, folder, id, status, ad});
  return call;
}

std::string encode_answer(const remote_answer& answer) {
  std::vector<packed_result> results;
  results.reserve(answer.results.size());
  for (const auto& [state, ending, doubtful] : answer.results) {
    packed_ending end;
    if (ending) end.emplace(static_cast<int>(ending->how), ending->number, ending->reason);
    results.emplace_back(state.ticket, static_cast<int>(state.stage), state.id, state.status, state.host, end,
                         doubtful);
  }
  return encode(packed_answer{answer.trouble, std::move(results)});
}

remote_answer decode_answer(std::string_view bytes) {
  const auto [trouble, results] = decode<packed_answer>(bytes);
  remote_answer answer{trouble};
  for (const auto& [ticket, stage, id, status, host, end, doubtful] : results) {
    std::optional<grid_ending> ending;
    if (end) {
      const auto& [how, number, reason] = *end;
      ending = {checked_enum(how, grid_ending::kind::interrupted), number, reason};
    }
    answer.results.push_back(
        {{ticket, checked_enum(stage, remote_state::phase::over), id, status, host}, ending, doubtful});
  }
  return answer;
}

}  // namespace troupe::actors::bridge
