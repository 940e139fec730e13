#pragma once

#include <map>
#include <set>
#include <vector>

#include "actors/queue/grid/hand_over.hpp"
#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// The server's side of grid jobs. It gives each a ticket, commits that before a bridge hears of the job, and
/// commits the job's ending before the bridge may clear its traces away.
class grid_desk : public desk {
public:
  using desk::desk;

  void on_delegated(job_id id, const job_ptr& row) override;

private:
  /// To itself, since `on_delegated` may change no row.
  struct review {};
  /// The priority, inverted so that the highest comes first, and the job.
  using turn = std::pair<std::int64_t, job_id>;
  /// The jobs for one bridge.
  struct route {
    std::set<turn> waiting;
    /// How many take room in the remote system.
    std::size_t active = 0;
    std::string trouble;
  };
  using route_map = std::map<bridge_key, route>;
  struct engagement {
    route_map::iterator way;
    grid_hand_over record;
    shared_ad ad;
    bool active = false;
  };

  bool receive(const message& content) override;
  void on_review(const review&);
  void on_report(const bridge_report& report);
  void on_trouble(const bridge_trouble& trouble);

  void enqueue(const job& row);
  void engage(route_map::iterator way, const job_ptr& row);
  void resume(job_id id);
  void withdraw(job_id id);
  void note_progress(const bridge_report& report, engagement& held);
  void conclude(job_id id);
  void give_up(const job_ptr& row, std::string cause);

  engagement& track(route_map::iterator way, const job_ptr& row, grid_hand_over record);
  void make_room(engagement& held);
  void order(bridge_order::kind what, job_id id, const engagement& held);
  void review_soon();
  transition change_of(job_id id) const;

  route_map routes_;
  std::map<job_id, std::pair<route_map::iterator, turn>> waiting_;
  std::map<job_id, engagement> engaged_;
  /// For the next review: rows that can start, engaged rows that it does not follow, and those that were held
  /// or removed.
  std::set<job_id> unsorted_;
  std::set<job_id> recovered_;
  std::set<job_id> unwanted_;
  bool review_queued_ = false;
};

}  // namespace troupe::actors::queue
