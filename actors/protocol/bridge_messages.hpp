#pragma once

#include <cstdint>
#include <string>

#include "actors/protocol/resources.hpp"
#include "runtime/system/job_id.hpp"

// Between the queue server and the bridges that take its grid jobs to other systems. Both are of one role, so
// none of these is lost, and they crash together.
namespace troupe::actors {

namespace names {
/// Passes each `bridge_order` to the bridge that it is for.
inline constexpr const char* bridges = "bridges";
}  // namespace names

/// There is one bridge for each.
struct bridge_key {
  /// A GridResource, in its plain spelling.
  std::string resource;
  std::string owner;

  friend auto operator<=>(const bridge_key&, const bridge_key&) = default;
};

/// How a job's stay in the remote system has ended.
struct grid_ending {
  enum class kind : std::uint8_t { exited, signalled, held, interrupted, withdrawn };
  kind how = kind::withdrawn;
  /// The exit code, the signal or the HoldReasonCode.
  int number = 0;
  std::string reason = {};
};

/// The server sends each only once what it rests on is on disk.
struct bridge_order {
  enum class kind : std::uint8_t {
    /// The ticket is new, so the remote system cannot have the job.
    start,
    /// After a restart: it may have the job or not.
    resume,
    /// Cancel the job, and then forget it.
    withdraw,
    /// Its ending is committed, so drop what is kept of it there.
    forget,
  };
  kind what = kind::start;
  bridge_key bridge;
  job_id job;
  /// Names this one hand-over of the job in the remote system.
  std::string ticket;
  /// The job's Iwd when it got the ticket.
  std::string folder;
  /// Empty until the remote system has accepted the job.
  std::string remote_id;
  shared_ad ad;
};

struct bridge_report {
  enum class kind : std::uint8_t {
    waiting,
    running,
    /// It takes no more room there. Its ending follows.
    over,
    /// Its outputs are in place and on disk. The bridge now waits for `forget` or `withdraw`.
    ended,
    /// The last report under this ticket.
    forgotten,
  };
  kind what = kind::waiting;
  job_id job;
  std::string ticket;
  std::string remote_id = {};
  /// In the remote system's own words.
  std::string status = {};
  std::string host = {};
  grid_ending ending = {};
};

/// Why a bridge is backing off; empty once it no longer is.
struct bridge_trouble {
  bridge_key bridge;
  std::string cause;
};

}  // namespace troupe::actors
