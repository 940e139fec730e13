#pragma once

#include <deque>
#include <map>
#include <set>

#include "actors/bridge/back_end.hpp"
#include "tests/kit/pool.hpp"

namespace troupe::testing {

namespace bridge = actors::bridge;

/// A remote system with no guard of its own: each `start` runs the job, so only the bridge can prevent a
/// repeat. A job runs until the test or `runs_for` ends it, and exits with its ProcId.
class fake_system : public bridge::back_end {
public:
  using phase = bridge::remote_state::phase;
  struct job {
    std::string id;
    int exit_code = 0;
    actors::time_point ends;
  };

  explicit fake_system(const pool& site) : site_(site) {}

  bridge::remote_state start(const bridge::remote_job& given) override {
    check_up();
    if (!refusal.empty()) throw std::runtime_error(refusal);
    if (full) throw bridge::unavailable("too many jobs");
    const int proc = static_cast<int>(given.ad.integer("ProcId").value());
    const std::string id = to_string(job_id{static_cast<int>(given.ad.integer("ClusterId").value()), proc});
    started.push_back(id);
    jobs[given.ticket] = {id, proc, site_.now() + runs_for};
    if (std::exchange(loses_next_answer, false)) throw bridge::unavailable("timed out");
    return {given.ticket, phase::waiting, "r" + id, "PENDING"};
  }

  std::vector<bridge::remote_state> survey(std::span<const bridge::remote_job> asked) override {
    check_up();
    std::vector<bridge::remote_state> states;
    for (const bridge::remote_job& each : asked) {
      const auto found = jobs.find(each.ticket);
      if (found == jobs.end()) continue;
      const bool over = found->second.ends <= site_.now();
      states.push_back({each.ticket, over ? phase::over : phase::running, "r" + found->second.id,
                        over ? "DONE" : "RUNNING", "far.example.org"});
    }
    return states;
  }

  actors::grid_ending collect(const bridge::remote_job& given) override {
    check_up();
    if (!jobs.contains(given.ticket)) throw bridge::no_result("it has vanished");
    return {actors::grid_ending::kind::exited, jobs.at(given.ticket).exit_code};
  }

  void cancel(std::span<const bridge::remote_job> given) override {
    check_up();
    for (const bridge::remote_job& each : given) {
      if (jobs.contains(each.ticket)) jobs.at(each.ticket).ends = site_.now();
    }
  }

  void forget(const bridge::remote_job& given) override {
    const auto gone = jobs.extract(given.ticket);
    forgot_a_running_job |= gone && gone.mapped().ends > site_.now();
  }

  actors::duration runs_for = std::chrono::seconds(5);
  bool down = false;
  bool full = false;
  bool loses_next_answer = false;
  std::string refusal;

  /// By ticket.
  std::map<std::string, job> jobs;
  std::vector<std::string> started;
  bool forgot_a_running_job = false;

private:
  void check_up() const {
    if (down) throw bridge::unavailable("no route to it");
  }

  const pool& site_;
};

/// A pool whose bridges call a `fake_system` in place of the owners' processes.
class bridged_pool : public pool {
public:
  explicit bridged_pool(std::string_view knobs = "") : pool(knobs) {
    filters.emplace_back([this](const actors::address&, const actors::envelope& mail) {
      const auto* call = mail.content.get<bridge::remote_call>();
      if (call) unmade_.emplace_back(mail.from, *call);
      return call == nullptr;
    });
  }

  int submit_grid(const std::string& rest) {
    return submit("universe = grid\ngrid_resource = batch slurm\nlog = /log\n" + rest);
  }

  /// One step of the node, one call or one answer; or else a second passes.
  void advance() {
    if (step()) return;
    const auto next =
        std::ranges::find_if(unmade_, [&](const auto& each) { return !stalled.contains(each.second.what); });
    if (!unanswered_.empty()) {
      ask(unanswered_.front().first, unanswered_.front().second);
      unanswered_.pop_front();
    } else if (next != unmade_.end()) {
      calls[next->second.what].push_back({now(), next->second.jobs.size()});
      unanswered_.emplace_back(next->first, bridge::perform(remote, next->second));
      unmade_.erase(next);
    } else {
      pass(1s);
    }
  }
  void run_for(actors::duration time) {
    for (const auto end = now() + time; now() < end;) advance();
  }
  /// The owners' processes die with the server.
  void end_calls() {
    unmade_.clear();
    unanswered_.clear();
  }

  struct call_made {
    actors::time_point when;
    std::size_t jobs = 0;
  };
  fake_system remote{*this};
  std::map<bridge::step, std::vector<call_made>> calls;
  /// Calls of these kinds hang.
  std::set<bridge::step> stalled;

private:
  std::deque<std::pair<actors::address, bridge::remote_call>> unmade_;
  std::deque<std::pair<actors::address, bridge::remote_answer>> unanswered_;
};

}  // namespace troupe::testing
