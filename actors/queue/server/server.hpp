#pragma once

#include <map>
#include <optional>

#include "actors/protocol/attempt_messages.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/queue/checkpoint/checkpoint_desk.hpp"
#include "actors/queue/claim/submitter.hpp"
#include "actors/queue/grid/grid_desk.hpp"
#include "actors/queue/ids/id_desk.hpp"
#include "actors/queue/move/arrival_desk.hpp"
#include "actors/queue/move/departure_desk.hpp"
#include "actors/queue/policy/mail_desk.hpp"
#include "actors/queue/policy/sweep_desk.hpp"
#include "actors/queue/policy/turn_desk.hpp"
#include "actors/queue/server/command_desk.hpp"
#include "actors/queue/server/history_desk.hpp"
#include "actors/queue/server/intake.hpp"
#include "actors/queue/server/log_writer.hpp"
#include "actors/queue/server/machine_watch.hpp"
#include "actors/queue/workflow/workflow_desk.hpp"

namespace troupe::actors::queue {

/// The one owner of the queue. Every change to a job passes through it, and it tells nobody outside of a
/// change before that is on disk. It starts the role's other actors.
///
/// server.cpp has its life and its commits, server_jobs.cpp the jobs that run, server_failures.cpp machines
/// that fail them, and server_clients.cpp submissions and queries. Its other duties are `desk`s.
class server : public actor, private queue_owner {
public:
  explicit server(shared_services services) : services_(std::move(services)) {}

  void wake() override;

private:
  /// From the store.
  struct committed {
    std::string error;
  };
  /// To itself, so that what is already in the mailbox joins the commit.
  struct flush {};
  /// From the examiner.
  struct ending_examined {
    transition change;
    std::function<void()> if_overtaken;
  };
  struct known_submitter {
    address where;
    /// Of the last `idle_changes` that it was sent.
    std::uint64_t last_command = 0;
  };
  /// Not by place in memory, so that a simulated run repeats exactly.
  struct by_name {
    bool operator()(const known_submitter* a, const known_submitter* b) const {
      return a != b && a->where.name < b->where.name;
    }
  };

  struct submission {
    std::string owner;
    std::string idempotency_key;
    std::vector<requester> askers;
    std::int64_t count = 0;
    stride batches = {};
  };
  struct desks {
    desks(const desk::setting& where, std::map<std::uint64_t, job_command> unfinished,
          std::map<int, journal_size> journals);
    std::array<desk*, 11> all() {
      return {&workflows, &commands, &ids,   &departures,  &arrivals, &history,
              &grid,      &turns,    &sweep, &checkpoints, &mail};
    }

    workflow_desk workflows;
    command_desk commands;
    departure_desk departures;
    arrival_desk arrivals;
    history_desk history;
    id_desk ids;
    grid_desk grid;
    turn_desk turns;
    sweep_desk sweep;
    mail_desk mail;
    checkpoint_desk checkpoints;
  };

  job_queue& queue() override { return *queue_; }
  workflow_desk& workflows() override { return desks_->workflows; }
  void when_durable(group_commit::continuation then) override;
  job_ptr apply_quietly(const transition& change) override;
  void disengage(transition change, attempt_outcome outcome, std::function<void()> if_overtaken) override;
  void offer(const job_ptr& row) override;
  void withdraw(const job_ptr& row) override;
  std::uint64_t client_requests() const override { return client_requests_; }
  std::optional<address> log_writer_of(const std::string& owner) const override;

  void start() override;
  bool receive(const message& content) override;
  bool receive_while_recovering(const message& content);
  void on_recovered(recovered_queue& stored);
  void on_flush(const flush&);
  void on_committed(const committed& result);
  void on_logs_settled(const logs_settled& settled);
  void on_feed_trimming(const feed_trimming& oldest);
  void on_stop(const stop_role&);
  void on_logs_synced(const sync_logs&);
  void after_message();
  void deliver_logs(std::vector<owed_events> owed);
  const address& log_writer_for(const std::string& owner);
  void continue_stopping();
  void fail(const std::string& cause);

  void on_assignment(const assignment& wanted);
  void on_proposal(proposal& proposed);
  void on_ending_examined(const ending_examined& ending);
  void on_check_claim(const check_claim& question);
  void on_peer_up(const peer_up& peer);
  void on_peer_down(const peer_down& peer);
  void look_for_claims_on(const std::string& node);
  void refill_claim(const address& shadow, const address& machine, const std::optional<assignment>& next);
  void resume(const job_ptr& row);
  job_ptr apply(const transition& change);
  void apply_command(const transition& change);
  job_ptr record(const transition& change);
  void tell_runner(const job& of, const job_ptr& row);
  void tell_submitter(const job_ptr& row, bool runnable);
  known_submitter& submitter_for(const job& row) { return submitter_for(submitter_of(row)); }
  known_submitter& submitter_for(const submitter_key& key);
  void on_submitter_unused(const submitter_unused& unused);

  void watch_exit(transition& change);
  void set_machine_aside(const machine_watch::verdict& verdict);
  void end_avoidance_at(time_point when, job_id job);
  void end_due_avoidances();

  void on_reserve(const reserve_cluster& request);
  void on_submit(submit_jobs& request);
  void on_allocate(const allocate_cluster& request);
  void on_stage(stage_rows& batch);
  void on_refusal(const refusal& refused);
  void on_logs_written(const logs_written&);
  void on_locate(const locate_attempt& request);
  void on_find(find_jobs& query);
  void on_summarize(const summarize_queue& request);
  void on_read_feed(const read_feed& query);
  void answer_when_durable(message content);

  shared_services services_;
  /// Absent until recovery is done; messages wait in `early_mail_`.
  std::optional<job_queue> queue_;
  std::optional<desks> desks_;
  std::vector<envelope> early_mail_;
  bool failed_ = false;

  group_commit commits_;
  commit syncing_;
  bool flush_queued_ = false;
  bool trimming_feed_ = false;
  time_point sync_began_;
  std::int64_t syncs_ = 0;
  duration time_syncing_{};
  std::uint64_t client_requests_ = 0;

  address reader_;
  std::map<submitter_key, known_submitter> submitters_;
  /// Null without MAX_JOBS_RUNNING.
  std::shared_ptr<claim_budget> claim_budget_;
  std::map<std::string, address> log_writers_;
  /// Gathered during one message, so that a submitter sees a whole command at once.
  std::map<known_submitter*, idle_changes, by_name> idle_news_;

  /// By their intake's address.
  std::map<address, submission> submissions_;
  /// Stored submissions whose submit events are being written, by ticket.
  std::map<std::uint64_t, std::pair<std::vector<requester>, jobs_submitted>> answers_due_;
  std::uint64_t next_ticket_ = 1;

  machine_watch machines_;
  std::multimap<time_point, job_id> avoidances_;

  time_point next_report_;
  std::optional<requester> stopping_;
  /// While stopping: the log writers that have not synced yet.
  std::optional<std::size_t> unsynced_writers_;
};

}  // namespace troupe::actors::queue
