#pragma once

#include <map>
#include <set>

#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// Keeps a cluster with `max_materialize` to that many active jobs. The others are marked as waiting for
/// their turn, which keeps them from their submitter, and this takes the mark off the next as a place falls
/// free.
class turn_desk : public desk {
public:
  using desk::desk;

  /// For the jobs of capped clusters.
  void on_delegated(job_id id, const job_ptr& row) override;

private:
  struct give_turns {};

  bool receive(const message& content) override;
  void on_give_turns(const give_turns&);
  /// Says whether there is more to do.
  bool fill_places(int cluster, int& first_candidate);

  /// By cluster: no job before this one could take a turn.
  std::map<int, int> first_candidates_;
  /// While it has any, a `give_turns` is on its way.
  std::set<int> changed_;
};

}  // namespace troupe::actors::queue
