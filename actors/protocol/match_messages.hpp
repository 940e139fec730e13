#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "actors/protocol/address.hpp"
#include "actors/protocol/resources.hpp"
#include "runtime/system/fields.hpp"

// How submitters get claims. Any of these may be lost: each report is repeated at
// `report_interval`, and a grant that comes to nothing is forgotten after `grant_timeout`.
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

/// Submitter → negotiator: all that it wants now. It replaces the report before.
struct submitter_demand {
  /// "user@domain", or "group.user@domain".
  std::string name;
  /// In the order in which the jobs should start. One id recurs when its jobs differ in priority.
  std::vector<job_request> requests;
  /// The jobs' attributes that the requests take into account, in the order of `name`'s `<`.
  std::vector<classad::name> attributes;
  std::int64_t claimed_cpus = 0;
  /// The newest `claims_granted` that the counts already allow for.
  std::uint64_t last_grant = 0;
  TROUPE_FIELDS(name, requests, attributes, claimed_cpus, last_grant)
};

/// Negotiator → submitter: machines also read these attributes of jobs. Group the jobs again, and report.
struct widen_requests {
  std::vector<classad::name> attributes;
  TROUPE_FIELDS(attributes)
};

struct grant {
  claim_id claim = 0;
  std::uint64_t request = 0;
  address machine;
  std::int64_t cpus = 0;
  TROUPE_FIELDS(claim, request, machine, cpus)
};

/// Group → submitter.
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

/// Negotiator → machine: evict this claim's job, by the rules of retirement, and end the claim.
struct preempt_claim {
  claim_id claim = 0;
  /// For the job's eviction event.
  std::string cause;
  TROUPE_FIELDS(claim, cause)
};

}  // namespace troupe::actors
