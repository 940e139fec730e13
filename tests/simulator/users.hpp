#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "tests/simulator/job_ledger.hpp"

namespace troupe::testing::simulator {

/// The first takes checkpoints, for which a server with root needs a real account. The last runs workflows.
inline constexpr std::array<const char*, 3> user_names{"daemon", "ada", "bob"};

inline std::string log_of(std::string_view user) {
  return fmt::format("/{}.log", user);
}

/// What a job that streams its output writes.
inline std::string printed_by(job_id job) {
  return "This is " + to_string(job);
}

/// Submits, holds, releases, edits, removes and moves jobs, and checks that each answer is true of the disks.
class users {
public:
  users(scene& where, job_ledger& ledger) : scene_(where), ledger_(ledger) {}

  /// Spreads their work over the time to come.
  void plan(duration span);
  script script_for(job_id job);
  void on_answer(const member& server, const actors::envelope& mail);
  void on_new(const known_job& job);

  /// Once the faults are over: releases what is held, and removes what could never end.
  void clear_the_way();
  bool await_answers() const { return !unanswered_.empty(); }

private:
  struct submission {
    member* server = nullptr;
    std::string user;
    std::string text;
    std::optional<int> reserved;
  };

  std::string describe_some_jobs(const std::string& user, int number);
  void submit();
  /// Again and again, under one idempotency key, until there is an answer.
  void keep_offering(int number);
  void offer(int number);
  void on_submitted(const member& server, int number, const actors::message& answer);
  void command();
  void change(member& server, actors::job_action action, const actors::caller& by,
              actors::job_selector which);
  void move(member& from, const actors::caller& by, const actors::job_selector& which);

  scene& scene_;
  job_ledger& ledger_;
  int last_number_ = 0;
  std::map<int, submission> unanswered_;
  /// The cluster that each submission has made.
  std::map<int, int> clusters_;
  /// By server and ticket: a submission's number, or the reason that a command gives its jobs.
  std::map<std::pair<std::string, std::uint64_t>, int> offers_;
  std::map<std::pair<std::string, std::uint64_t>, std::string> reasons_;
};

}  // namespace troupe::testing::simulator
