#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "actors/protocol/address.hpp"
#include "actors/protocol/resources.hpp"
#include "runtime/system/fields.hpp"

// How submitters get claims. Any of these may be lost: each report is repeated at `report_interval`, and a
// grant that comes to nothing is forgotten after `grant_timeout`.
namespace troupe::actors {

inline constexpr std::chrono::seconds report_interval{60};
inline constexpr std::chrono::seconds grant_timeout{30};

/// Random, so that no two claims share one, whoever restarts.
using claim_id = std::uint64_t;

/// Idle jobs that no machine can tell apart.
struct job_request {
  std::uint64_t id = 0;
  /// Only the attributes that matching reads.
  shared_ad ad;
  std::int64_t count = 0;
  TROUPE_FIELDS(id, ad, count)
};

/// A claim, as it is granted and as its holder reports it.
struct grant {
  claim_id claim = 0;
  /// What it was carved for; 0 once the queue server has restarted.
  std::uint64_t request = 0;
  address machine;
  std::int64_t cpus = 0;
  std::int64_t memory_mib = 0;
  std::int64_t disk_kib = 0;
  /// The concurrency limits that it holds. It runs only jobs that need exactly these.
  std::string limits;
  allotments named = {};
  TROUPE_FIELDS(claim, request, machine, cpus, memory_mib, disk_kib, limits, named)
};

/// Marks the reports that stem from one command of a queue server, so that a cycle can wait for them all.
struct command_stamp {
  std::uint64_t id = 0;
  /// How many submitters it changed.
  std::uint64_t parts = 0;
  /// The server has no other submitters.
  bool covers_server = false;
  TROUPE_FIELDS(id, parts, covers_server)
};

/// Submitter → negotiator: all that it wants now, and how its claims have changed since the report before.
struct submitter_demand {
  /// "user@domain", or "group.user@domain".
  std::string name;
  /// In the order in which the jobs should start. One id recurs when its jobs differ in priority.
  std::vector<job_request> requests;
  /// The jobs' attributes that the requests take into account.
  std::vector<classad::name> attributes;
  /// Counts up by one, so that the negotiator notices a gap.
  std::uint64_t number = 0;
  /// `opened` holds every claim.
  bool complete = false;
  std::vector<grant> opened;
  std::vector<claim_id> closed;
  /// The newest `claims_granted` that the report already allows for.
  std::uint64_t last_grant = 0;
  std::vector<command_stamp> commands;
  TROUPE_FIELDS(name, requests, attributes, number, complete, opened, closed, last_grant, commands)
};

/// Negotiator → submitter: send a complete report.
struct resend_demand {};

/// Group → submitter: machines also read these attributes of jobs. Group the jobs again, and report.
struct widen_requests {
  std::vector<classad::name> attributes;
  TROUPE_FIELDS(attributes)
};

/// Group → submitter. One without grants only asks for a report, which tells what became of those before.
struct claims_granted {
  std::uint64_t id = 0;
  std::vector<grant> grants;
  TROUPE_FIELDS(id, grants)
};

/// Submitter → negotiator: it has no job left for these.
struct grants_declined {
  std::vector<grant> grants;
  TROUPE_FIELDS(grants)
};

/// Group → submitter: end these claims, and no others, when their jobs end.
struct claims_recalled {
  std::vector<claim_id> claims;
  TROUPE_FIELDS(claims)
};

/// Negotiator → machine: evict this claim's job, by the rules of retirement, and end the claim.
struct preempt_claim {
  claim_id claim = 0;
  /// For the job's eviction event.
  std::string cause;
  TROUPE_FIELDS(claim, cause)
};

}  // namespace troupe::actors
