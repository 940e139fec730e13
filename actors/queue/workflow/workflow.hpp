#pragma once

#include <map>
#include <optional>
#include <set>

#include "actors/queue/queue_settings.hpp"
#include "actors/queue/workflow/job_roster.hpp"
#include "actors/queue/workflow/messages.hpp"
#include "actors/queue/workflow/script_runs.hpp"
#include "actors/queue/workflow/workflow_files.hpp"
#include "runtime/dag/dispatcher.hpp"

namespace troupe::actors::queue {

/// Runs one DAG. `dag::progress` has the rules and `dag::dispatcher` the order; this starts what they call
/// for. It keeps nothing of its own across a restart, but reads its journal again.
///
/// workflow.cpp has its life and its reports, workflow_jobs.cpp the nodes' jobs, and workflow_scripts.cpp
/// their scripts.
class workflow : public actor, private dag::activity {
public:
  /// How long a script whose keeper has vanished is given to die. The launcher kills it within 3 s.
  static constexpr std::chrono::seconds orphan_pause{4};

  workflow(shared_services services, job_ptr row, bool has_journal)
      : services_(std::move(services)), row_(std::move(row)), resumes_(has_journal) {}

  void wake() override;

private:
  enum class stage : std::uint8_t {
    loading,
    /// Facts wait in `early_facts_` until the journal has been read.
    reading,
    running,
    /// Nothing more can run. It waits for the disk, writes the rescue file, and then its last reports.
    settling,
    rescuing,
    /// The rescue file could not be written, and the hold has not come yet.
    stuck,
    closing,
    ended,
  };
  /// From the store's thread.
  struct journal_read {
    std::shared_ptr<dag::progress> state;
    std::string error;
  };
  /// Nodes are submitted one at a time, which keeps them in order.
  struct launch {
    dag::node_index node = 0;
    std::optional<int> cluster = {};
    bool is_with_server = false;
  };
  /// The number of the `await_disk` that belongs to no script.
  static constexpr std::uint64_t last_wait = UINT64_MAX;

  void start() override;
  bool receive(const message& content) override;
  void load();
  void on_loaded(process::file_reply& reply);
  void on_stored(const journal_stored& stored);
  void on_journal(journal_read& read);
  void on_row(own_row_changed& changed);
  void on_fact(const dag::fact& news);
  bool gather_answer(process::file_reply& reply);
  void on_lane(lane_reply& mail);
  void on_disk(const await_disk& reached);
  void on_draw(const draw_graph& request);
  void on_close(const close_workflow&);
  void follow_status();
  void note_phase(dag::node_index node);
  void advance();
  bool is_idle() const;
  void write_rescue();
  void on_rescued(const process::failure& failed);
  void fail(const std::string& cause);
  void close(int exit_code);
  void report_end();
  void report();
  void say(std::string_view text);
  void propose(dag::fact news);
  void tell_desk(message content) const;
  std::shared_ptr<const workflow_graph> graph() const;

  void submit_next();
  void expand();
  void on_reserved(const cluster_reserved& reserved);
  void on_expanded(process::file_reply& reply);
  void on_refusal(const refusal& refused);
  void on_submitted(const jobs_submitted& done) { pass_on(done.warnings); }
  void pass_on(const std::vector<std::string>& warnings);
  void drop_launch();
  void on_node_job(const node_job_changed& changed);
  void on_arrival(const node_jobs_arrived& arrived);
  void follow_jobs(const dag::fact& news);
  void check_jobs();
  void steer(job_action action, const std::vector<dag::node_index>& nodes);
  void steer_all(job_action action);
  void remove_stopped_jobs();

  void start_scripts();
  void launch_script(std::uint64_t number);
  void on_script_event(script_event& news);
  void on_script_ended(script_runs::ending ended);

  bool runs_pre_script(dag::node_index node) const override;
  std::size_t pre_scripts() const override { return scripts_->count(dag::script_kind::pre); }
  dag::job_counts jobs_of(dag::node_index node) const override { return jobs_.counts_of(node); }
  dag::job_counts all_jobs() const override { return jobs_.totals(); }

  int id() const { return row_->cluster->id; }
  bool is_held() const { return row_->status == job_status::held; }
  /// It is held, or its removal is not yet among the facts.
  bool stands_still() const {
    return is_held() ||
           (row_->status == job_status::removed && state_->status() != dag::workflow_status::removed);
  }
  bool may_start(dag::node_index node) const { return !stands_still() && !state_->is_stopped(node); }
  const dag::plan& rules() const { return state_->rules(); }
  const std::string& name_of(dag::node_index node) const { return rules().nodes[node].name; }
  dag::reports reports() const { return {*state_, *this, unix_time()}; }

  shared_services services_;
  job_ptr row_;
  bool resumes_;
  dag::request asked_;
  stage stage_ = stage::loading;
  std::vector<dag::fact> early_facts_;

  std::shared_ptr<dag::progress> state_;
  std::optional<dag::dispatcher> due_;
  dag::throttles limits_;
  /// Facts of its own that have not come back yet.
  std::size_t proposed_ = 0;
  std::optional<workflow_ended> end_;

  /// For the DAG file and the submit files.
  file_lane reading_;
  std::string answer_;
  /// After the helper or the manager has failed to answer.
  std::optional<time_point> paused_until_;
  std::optional<launch> launch_;
  job_roster jobs_;
  /// The descriptions that are known to read $(Cluster).
  std::set<std::uint32_t> need_clusters_;
  std::set<std::string> warnings_said_;

  std::optional<script_runs> scripts_;
  time_point scripts_from_;
  std::multimap<time_point, dag::node_index> deferred_;
  std::set<dag::node_index> hold_scripts_;

  std::optional<workflow_files> files_;
  bool has_changed_ = true;
  time_point next_report_;
  time_point next_picture_ = time_point::max();
};

}  // namespace troupe::actors::queue
