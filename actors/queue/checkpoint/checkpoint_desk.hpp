#pragma once

#include <map>

#include "actors/queue/checkpoint/checkpoints.hpp"
#include "actors/queue/file_lane.hpp"
#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// Decides which checkpoint is each job's, and has the others removed. What a crash leaves behind goes when
/// the server starts.
class checkpoint_desk : public desk {
public:
  explicit checkpoint_desk(setting where);

  /// For each change of a row, once it is applied. `after` is null if the job has left the queue.
  void on_change(const job& before, const job_ptr& after);

private:
  struct unfinished {
    std::uint64_t number = 0;
    std::string name;
  };

  bool receive(const message& content) override;
  void on_begin(const begin_checkpoint& request);
  void on_commit(const commit_checkpoint& request);
  void on_review(const review_checkpoints& request);
  void on_lane(const lane_reply& mail);

  /// Null unless that attempt is the job's present one.
  job_ptr row_of(const checkpoint_ticket& ticket) const;
  bool is_needed(const std::string& user, const std::string& name) const;
  void drop_unfinished(const job& row);
  void remove(const std::string& user, std::vector<std::string> names);

  /// Those begun and not committed.
  std::map<job_id, unfinished> unfinished_;
  /// By owner, while removals are under way.
  std::map<std::string, file_lane> lanes_;
};

}  // namespace troupe::actors::queue
