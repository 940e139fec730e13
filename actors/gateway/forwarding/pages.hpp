#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "actors/gateway/forwarding/errands.hpp"
#include "runtime/classad/ad.hpp"
#include "runtime/system/job_id.hpp"

// Making one answer of several servers' pages of jobs.
namespace troupe::actors::gateway {

struct server_page {
  pool_server from;
  std::vector<classad::ad> jobs;
  std::optional<std::uint64_t> next = {};
  /// Of the clusters asked for, those with jobs that have moved to or from that server.
  std::set<int> shared = {};
};

/// What all of this file reads of a job, for a projection.
inline constexpr const char* placing_attributes =
    "ClusterId,ProcId,MovingTo,TotalSubmitProcs,EnteredCurrentStatus";

job_id id_of_job(const classad::ad& job);
/// The server that a frozen job is on its way to, and which may have it already.
std::optional<std::string> destination_of(const classad::ad& job);

struct located_job {
  classad::ad ad;
  pool_server at;
};

/// Which ids are accounted for by the jobs seen so far, so that no other server can have any of their jobs.
class id_tally {
public:
  explicit id_tally(std::vector<id_pattern> ids) : open_(std::move(ids)) {}

  void note(const server_page& page);

  const std::vector<id_pattern>& open() const { return open_; }
  /// It was seen at a server that has never shared it.
  bool is_whole(int cluster) const { return whole_.contains(cluster); }

private:
  struct seen_cluster {
    std::int64_t submitted = 0;
    std::set<int> procs;
  };

  std::vector<id_pattern> open_;
  std::set<int> whole_;
  std::map<int, seen_cluster> shared_;
};

/// One page of the pool's queue, from rounds in which each server is asked for the same page.
///
/// A moving job is at its origin until after it is at its target. Still, one round misses it if the target
/// answers before the move and the origin after it. The origin then calls the cluster shared, and the next
/// round finds the job, unless it moves again at just that moment.
class queue_merger {
public:
  queue_merger(std::vector<id_pattern> ids, std::size_t limit) : seen_(std::move(ids)), limit_(limit) {}

  void add_round(const std::vector<server_page>& pages);
  bool needs_round() const;

  /// In id order, and each once.
  std::map<job_id, located_job> jobs;
  /// The cursor of a queue is a place among the ids, so it is the same at every server.
  std::optional<std::uint64_t> next;

private:
  id_tally seen_;
  std::size_t limit_;
  int rounds_ = 0;
  bool has_shared_ = false;
  bool found_more_ = false;
};

/// How many of each page's jobs belong among the `limit` newest of all. It takes none that might be older
/// than one of a page still to come.
std::vector<std::size_t> newest_shares(const std::vector<server_page>& pages, std::size_t limit);

/// Where each server's history goes on, by node; no position is its start. A server that is absent has no
/// more.
using history_places = std::map<std::string, std::optional<std::uint64_t>>;
std::string cursor_text(const history_places& places);
/// Empty for one server's cursor. Throws input_error for a damaged one.
std::optional<history_places> read_places(std::string_view cursor);

}  // namespace troupe::actors::gateway
