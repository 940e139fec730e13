#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "actors/protocol/bridge_messages.hpp"

// What a bridge needs of a remote system. A back end runs in a short-lived process of the job's owner, so it
// may block, and remembers nothing from one call to the next.
namespace troupe::actors::bridge {

struct remote_job {
  std::string ticket;
  /// The job's Iwd.
  std::string folder;
  /// What the last `remote_state` said.
  std::string id = {};
  std::string status = {};
  /// Without a parent. Only `start` and `collect` get it.
  classad::ad ad = {};
};

struct remote_state {
  enum class phase : std::uint8_t { waiting, running, over };
  std::string ticket;
  phase stage = phase::waiting;
  std::string id = {};
  /// In the remote system's own words.
  std::string status = {};
  std::string host = {};
};

/// The remote system is down, or takes nothing for now. What was asked may or may not have been done.
struct unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The remote system has no result of a job that is over. It may yet show.
struct no_result : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The process may die at any point, so each function must be safe to repeat. From `start` and `collect`, any
/// other exception than the two above holds the job, with the message as the reason.
class back_end {
public:
  virtual ~back_end() = default;

  /// However often it is called for a ticket, the job runs at most once.
  virtual remote_state start(const remote_job& job) = 0;
  /// With one question to the remote system. Jobs that it does not know are left out.
  virtual std::vector<remote_state> survey(std::span<const remote_job> jobs) = 0;
  /// For a job that is over or unknown: puts its outputs in place and on disk.
  virtual grid_ending collect(const remote_job& job) = 0;
  /// By ticket, since a job may be there without its id being known.
  virtual void cancel(std::span<const remote_job> jobs) = 0;
  /// Drops all that was kept for the job. From then on, nothing runs under its ticket.
  virtual void forget(const remote_job& job) = 0;
};

enum class step : std::uint8_t { start, survey, collect, cancel, forget };

/// Bridge → errands → `remote_answer`.
struct remote_call {
  bridge_key bridge;
  step what = step::survey;
  std::vector<remote_job> jobs;
  std::uint64_t number = 0;
};

struct remote_result {
  remote_state state;
  std::optional<grid_ending> ending = {};
  /// The ending comes of `no_result`.
  bool doubtful = false;
};

struct remote_answer {
  /// Why the call was cut short. A job without a result is then in doubt.
  std::string trouble = {};
  std::vector<remote_result> results = {};
  /// The call's.
  std::uint64_t number = 0;
};

/// Never throws.
remote_answer perform(back_end& system, const remote_call& call);

}  // namespace troupe::actors::bridge
