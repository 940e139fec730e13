#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/progress/display.hpp"
#include "cli/progress/exit_condition.hpp"
#include "cli/progress/job_source.hpp"

namespace troupe::cli::progress {

/// From now on, the first SIGINT or SIGTERM makes `follower::follow` return, and a second ends the process.
void catch_interrupts();
/// The signal that has come, or 0.
int interruption();

struct follow_choice {
  display_choice shown = display_choice::for_this_terminal();
  /// If there are any, held jobs and jobs that fit no machine are waited for too.
  std::vector<exit_condition> exits;
  /// Brings the results of spooled jobs to this machine before the summary, and returns a line about that.
  std::function<std::string()> fetch = {};
  /// The jobs are known to be at several servers.
  bool is_spread = false;
};

/// Follows jobs on a node's event feed to their end, with progress on standard error and a summary on
/// standard output. Call `adopt` or `attach`, and then `follow`.
class follower {
public:
  follower(client& node, std::vector<std::string> ids, follow_choice choice);

  /// Starts from jobs that were queued after the event `seq`, at the time `began`.
  void adopt(const submit::submission& cluster, int id, std::int64_t seq, clock::time_point began);

  /// Starts from the queue and history. Throws input_error for an id that neither has.
  void attach();

  /// Says why these jobs wait, unless it has said so before.
  void explain(const fit_report& misfits);

  /// Returns the command's exit status.
  int follow();

private:
  void step();
  void take_events();
  void read_anew();
  bool review_is_due(clock::time_point now) const;
  void review_jobs();
  void explain_wait(job_id waiting);
  void say_once(const std::string& topic, const std::string& lines);
  const exit_condition* met_condition() const;
  bool is_over() const;
  void read_for_summary(job_query query, const std::function<void(const classad::ad&)>& visit);
  std::string summary();
  std::string command_row(std::string_view label, std::string_view command) const;
  std::string how_to_go_on() const;

  client& node_;
  job_source source_;
  std::vector<exit_condition> exits_;
  std::function<std::string()> fetch_;
  /// Some of the jobs have a spool.
  bool is_spooled_ = false;
  display display_;
  tally tally_;
  std::optional<clock::time_point> began_;

  std::optional<event_feed> feed_;
  /// The last event taken, and the newest that a query may have reflected. Between them, `tally_` may be
  /// wrong.
  std::int64_t seq_ = 0;
  std::int64_t horizon_ = 0;
  /// Events were lost, so only a query can tell the states.
  bool out_of_date_ = false;
  bool was_connected_ = true;
  /// The feed is one server's, so jobs at others are read again from time to time.
  bool is_spread_;
  clock::time_point next_reading_ = {};

  review review_;
  /// A job has had an event since the review; and one that may have changed what it asks for.
  bool changed_ = true;
  bool requests_changed_ = false;
  bool was_edited_ = false;
  clock::time_point last_event_ = clock::now();
  clock::time_point last_review_ = clock::now();
  clock::duration review_cost_{};
  std::set<std::string> said_;
};

}  // namespace troupe::cli::progress
