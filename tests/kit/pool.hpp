#pragma once

#include <stdexcept>

#include "actors/protocol/claim_messages.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "tests/kit/scripted_node.hpp"

namespace troupe::testing {

using namespace std::chrono_literals;

/// Thrown when the server refuses what a `pool` asked.
struct refused : std::runtime_error {
  explicit refused(const actors::refusal& answer) : std::runtime_error(answer.cause), why(answer.why) {}
  actors::refusal::kind why;
};

/// A scripted node as its users see it. Each call runs the node just until the answer is there.
class pool : public scripted_node {
public:
  using scripted_node::scripted_node;

  /// Who makes the calls below.
  actors::caller user{"ada"};

  /// Takes a submit file, in which `executable` may be left out, and returns the cluster's id. Paths start at
  /// /.
  int submit(std::string_view description);
  actors::submit_jobs expand(std::string_view description);

  /// `jobs` is "C", "C.P" or "all".
  actors::change_count hold(std::string_view jobs) { return act(actors::job_action::hold, jobs); }
  actors::change_count release(std::string_view jobs) { return act(actors::job_action::release, jobs); }
  actors::change_count remove(std::string_view jobs) { return act(actors::job_action::remove, jobs); }
  actors::change_count edit(std::string_view jobs, const classad::name& attribute,
                            std::string_view expression);
  actors::change_count act(actors::job_action action, std::string_view jobs, classad::ad attributes = {});

  std::vector<classad::ad> queue() { return list(actors::job_source::queue); }
  /// The last to end comes first.
  std::vector<classad::ad> history() { return list(actors::job_source::history); }
  std::vector<classad::ad> list(actors::job_source source, actors::find_jobs query = {});
  std::vector<classad::ad> slots();

  /// From the queue, or else from history. Throws if it is in neither.
  classad::ad job(std::string_view id);
  /// A letter for each job in the queue, as condor_q shows them: "RRIH".
  std::string states();

  /// The codes of a job's events in a log, such as "000 001 005".
  std::string events(std::string_view id, const std::string& log = "/log") const;
  /// A job's events in the feed, such as "submitted started terminated".
  std::string feed(std::string_view id);

  /// Passes time until the queue is empty. Throws after a day.
  void drain();

  /// Sends any request to the server and waits for its answer. Throws `refused`.
  template <class Answer>
  Answer call(actors::message request, const std::string& to = actors::names::server) {
    return *await_answer(ask(to, std::move(request))).get<Answer>();
  }
  const actors::message& await_answer(std::uint64_t ticket);
};

}  // namespace troupe::testing
