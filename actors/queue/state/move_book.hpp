#pragma once

#include <map>
#include <set>

#include "actors/protocol/server_messages.hpp"
#include "actors/queue/job/job.hpp"
#include "store/store.hpp"

namespace troupe::actors::queue {

/// Jobs of one cluster that are frozen until another server has taken or refused them.
struct departure {
  std::string node;
  std::string name;
  int cluster = 0;
  std::vector<int> procs;
  TROUPE_FIELDS(node, name, cluster, procs)
};

/// Jobs that ended here, of which the server that gave out their id has yet to hear.
struct owed_notice {
  std::string home;
  moved_jobs_ended notice;
  TROUPE_FIELDS(home, notice)
};

/// What a server remembers of moves. Each change goes into the `changes` of the commit that moves the jobs.
class move_book {
public:
  /// Throws for a record that cannot be read.
  static move_book recover(const store::snapshot& stored);

  /// By the numbers of their parcels.
  const std::map<std::uint64_t, departure>& departures() const { return departures_; }
  void open_departure(std::uint64_t number, departure leaving, store::batch& changes);
  void close_departure(std::uint64_t number, store::batch& changes);

  /// The ids of this server's own jobs stay reserved from `lend` until `reclaim`.
  bool reserves(int cluster) const { return lent_.contains(cluster); }
  void lend(const job& row, store::batch& changes);
  void reclaim(job_id id, std::int64_t queued, store::batch& changes);

  /// The verdict's objection, if there has been a verdict. A settled parcel counts as taken.
  std::optional<std::string> verdict_on(const std::string& origin, std::uint64_t number) const;
  void keep_verdict(const std::string& origin, const job_parcel& arrived, std::string objection,
                    store::batch& changes);

  /// Notes the end of a job whose id another server gave out. `flush` turns these into `notices`.
  void note_end(const job& row);
  void flush(std::uint64_t& next_number, store::batch& changes);
  const std::map<std::uint64_t, owed_notice>& notices() const { return notices_; }
  void settle_notice(std::uint64_t number, store::batch& changes);

  /// From now on, other servers may have jobs of that cluster.
  void share(int cluster, store::batch& changes);
  std::vector<int> shared_among(const std::vector<id_pattern>& ids) const;

private:
  struct lent_cluster {
    std::int64_t queued = 0;
    std::set<int> procs;
  };
  struct verdict_list {
    std::uint64_t settled_below = 0;
    std::map<std::uint64_t, std::string> objections;
    TROUPE_FIELDS(settled_below, objections)
  };

  std::map<std::uint64_t, departure> departures_;
  std::map<int, lent_cluster> lent_;
  /// By origin.
  std::map<std::string, verdict_list> verdicts_;
  /// By serial.
  std::map<std::uint64_t, owed_notice> ends_;
  std::map<std::uint64_t, owed_notice> notices_;
  std::set<int> shared_;
};

}  // namespace troupe::actors::queue
