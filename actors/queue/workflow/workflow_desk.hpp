#pragma once

#include <deque>
#include <map>

#include "actors/protocol/workflow_messages.hpp"
#include "actors/queue/server/desk.hpp"

namespace troupe::dag {
struct fact;
}

namespace troupe::actors::queue {

struct plan_made;
struct await_disk;
struct check_node_jobs;
struct submission_put_off;
struct workflow_counted;
struct workflow_stuck;
struct workflow_ended;
struct graph_drawn;

/// The server's side of workflows. It keeps a `workflow` actor for each one that has started, and writes
/// their journals. A fact about a node's jobs joins the commit that queues or ends them, which is why no node
/// is submitted twice and none that has finished runs again.
class workflow_desk : public desk {
public:
  workflow_desk(setting where, std::map<int, journal_size> journals)
      : desk(std::move(where)), journals_(std::move(journals)) {}

  void on_delegated(job_id id, const job_ptr& row) override;
  /// For every submission. False if it comes from a workflow that has been closed since.
  bool admits(const requester& submitting);
  /// These come for every cluster that is queued, and for every change of a row.
  void on_submitted(const cluster& jobs, const job_table& rows);
  void on_change(const transition& change);

  // Moves. A workflow's journal travels with its job.

  /// The rows that move if this one is named, each workflow before its jobs. That is all of a workflow, or
  /// none while one of its jobs runs or is being submitted. A node's job does not leave its workflow.
  std::vector<job_ptr> party_of(const job_ptr& row) const;
  /// Before the rows are offered.
  void on_arrived(const std::vector<job_ptr>& rows, std::vector<std::string> journal);
  void erase_journal(int workflow);

private:
  struct open_workflow {
    address actor;
    bool is_submitting = false;
  };
  /// To itself, since `on_delegated` may change no row.
  struct review_workflow {
    int id = 0;
  };

  bool receive(const message& content) override;
  void on_review(const review_workflow& due);
  void on_describe(const describe_workflow& request);
  void on_drawn(const graph_drawn& drawn);
  void on_plan(plan_made& made);
  void on_fact(const dag::fact& news);
  void on_await(const await_disk& request);
  void on_check(const check_node_jobs& request);
  void on_put_off(const submission_put_off&);
  void on_counted(const workflow_counted& counted);
  void on_stuck(const workflow_stuck& stuck);
  void on_ended(const workflow_ended& ended) { conclude(asker(), ended); }
  void conclude(const requester& from, const workflow_ended& ended);

  /// The row of the workflow that has sent this message. Null if it has been closed since.
  job_ptr sender_row() const { return row_of(asker()); }
  job_ptr row_of(const requester& from) const;
  bool belongs_here(const cluster& jobs) const;
  void store(int workflow, std::string record);
  void append(int workflow, const dag::fact& news);
  void tell(int workflow, message content) const;
  void tell_status(const job& row, bool is_newly_held) const;
  void tell_when_stored(int workflow);
  void close(int workflow);
  bool gather_party(const job_ptr& row, std::vector<job_ptr>& party) const;
  void remember(std::shared_ptr<const workflow_graph> graph);

  std::map<int, journal_size> journals_;
  std::map<int, open_workflow> open_;
  std::uint64_t opened_ = 0;
  /// The newest last.
  std::deque<std::shared_ptr<const workflow_graph>> ended_;
  std::size_t ended_size_ = 0;
};

}  // namespace troupe::actors::queue
