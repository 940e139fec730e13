#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "actors/protocol/attributes.hpp"
#include "cli/client/event_feed.hpp"
#include "runtime/classad/ad.hpp"
#include "runtime/system/job_id.hpp"

namespace troupe::cli::progress {

namespace attr = actors::attr;

/// The last three are final.
enum class job_state : std::uint8_t { idle, running, held, succeeded, failed, removed };

job_id id_of(const classad::ad& job);

/// A job has succeeded if it exited with its JobSuccessExitCode, or without one with 0.
job_state state_of(const classad::ad& job);

/// The projection that `id_of` and `state_of` need, and `more`.
std::vector<std::string> state_attributes(const std::vector<classad::name>& more = {});

struct counts {
  std::int64_t idle = 0;
  std::int64_t running = 0;
  std::int64_t held = 0;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t removed = 0;

  std::int64_t& operator[](job_state state);
  std::int64_t ended() const { return succeeded + failed + removed; }
  std::int64_t active() const { return idle + running + held; }
  std::int64_t total() const { return ended() + active(); }
  friend bool operator==(const counts&, const counts&) = default;
};

/// The state of each job that is followed. Ads may be newer than the events that come after them: once the
/// events have caught up, the states are right.
class tally {
public:
  /// Follows this job, or corrects what is known of it.
  void record(job_id id, const classad::ad& job);

  /// Returns whether the event is about a job that is followed.
  bool apply(const feed_event& event);

  /// Counts each job that has not ended as removed. Before all ads are read anew, so that nobody waits for a
  /// job of which the node has no record.
  void write_off_active();

  const counts& totals() const { return totals_; }

private:
  struct entry {
    job_state state = job_state::idle;
    std::int64_t success_code = 0;
  };

  void move(entry& job, job_state to);

  std::map<job_id, entry> jobs_;
  counts totals_;
};

}  // namespace troupe::cli::progress
