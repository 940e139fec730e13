#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "actors/protocol/address.hpp"
#include "actors/protocol/resources.hpp"

// How machines and submitters find each other. Any of these may be lost: each report is repeated at
// `report_interval`, and a grant that comes to nothing is forgotten after `grant_timeout`.
namespace troupe::actors {

inline constexpr std::chrono::seconds report_interval{60};
inline constexpr std::chrono::seconds grant_timeout{30};

/// Random, so that no two claims share one, whoever restarts.
using claim_id = std::uint64_t;

/// Machine → collector: what changed since its last report.
struct machine_report {
  /// Counts up by one, so that the collector notices a gap.
  std::uint64_t number = 0;
  /// `slots` holds every slot.
  bool complete = false;
  /// The partitionable slot, with what is still free.
  shared_ad offer;
  std::vector<shared_ad> slots;
  std::vector<std::string> slots_gone;
  /// The claims that were asked for, whether carved or refused.
  std::vector<claim_id> settled;
};

/// Collector → machine: send a complete report.
struct resend_report {};

/// Server → collector.
struct server_report {
  shared_ad server;
  std::vector<shared_ad> submitters;
};

/// Negotiator → collector: send an `offer_changed` for every machine, now and whenever one reports.
struct watch_offers {};
struct offer_changed {
  address machine;
  /// Null when the machine is gone.
  shared_ad offer;
  std::vector<claim_id> settled;
};

/// Idle jobs that no machine can tell apart.
struct job_request {
  std::uint64_t id = 0;
  /// Only the attributes that matching reads.
  shared_ad ad;
  std::int64_t count = 0;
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
};

/// Negotiator → submitter: machines also read these attributes of jobs. Group the jobs again, and report.
struct widen_requests {
  std::vector<classad::name> attributes;
};

struct grant {
  claim_id claim = 0;
  std::uint64_t request = 0;
  address machine;
  std::int64_t cpus = 0;
};

/// Group → submitter.
struct claims_granted {
  std::uint64_t id = 0;
  std::vector<grant> grants;
};

/// Submitter → negotiator: it has no job left for these.
struct grants_declined {
  std::vector<grant> grants;
};

}  // namespace troupe::actors
