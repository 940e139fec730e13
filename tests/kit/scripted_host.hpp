#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "actors/protocol/actor.hpp"
#include "runtime/process/lasting_host.hpp"
#include "runtime/system/job_id.hpp"

namespace troupe::testing {

/// What one run of a job does in place of a real process.
struct script {
  actors::duration runs_for{};
  int exit_code = 0;
  /// It dies of this signal, if not 0.
  int signal = 0;
  std::optional<process::start_stage> fails_at;
  bool ignores_soft_kill = false;
  /// For a job that transfers files.
  int output_chunks = 1;
  bool output_missing = false;
  /// For a job that streams its output: what it writes as it starts.
  std::string prints;
  process::usage uses;
};

/// What has just happened to one run of a job.
struct run_news {
  enum class kind : std::uint8_t {
    started,
    /// By itself, with `code`.
    exited,
    killed,
    /// Its outputs were put in place; or would have been, from chunks that are no one stream.
    delivered,
    garbled,
  };

  kind what = kind::started;
  job_id job;
  /// 0 for a workflow's script.
  std::uint32_t epoch = 0;
  int code = 0;
};

/// Keepers and file helpers without processes, threads or files, on the test's clock.
class scripted_host : public process::lasting_host {
public:
  explicit scripted_host(std::function<actors::time_point()> clock);
  ~scripted_host() override;

  std::unique_ptr<process::keeper> open_keeper(const std::string& account, const std::string& execute_folder,
                                               std::function<void(process::keeper_event)> on_event) override;
  std::unique_ptr<process::file_lane> open_lane(const std::string& account,
                                                std::function<void(process::file_reply)> on_reply) override;
  void detach(process::keeper& handle, std::function<void(int)> done) override;
  std::unique_ptr<process::keeper> adopt(int number,
                                         std::function<void(process::keeper_event)> on_event) override;
  std::string bequeath() override { return {}; }
  void end_detached_keepers();

  /// Does one thing that is due, and says whether there was one.
  bool step();
  std::optional<actors::time_point> next_due() const;

  // What a test sets.

  script usual;
  /// For a job's next runs, in order. After those it follows `usual`.
  std::map<job_id, std::deque<script>> scripts;
  /// If set, it takes the place of `usual`.
  std::function<script(job_id)> choose_script;
  /// How many chunks the inputs of a job take.
  int input_chunks = 1;
  /// Paths that fail with this errno when checked, read or written.
  std::map<std::string, int> broken_paths;
  /// File requests wait, as on a mount that hangs.
  bool files_hang = false;
  /// If set, how long the next file request takes.
  std::function<actors::duration()> file_delay;
  /// Otherwise workflows' reports and rescue files go nowhere.
  bool writes_workflow_files = true;

  /// Users' files lose what was not synced.
  void cut_power();
  void kill_keepers();
  /// Each lane's first request is lost with them; with `after_work`, only its answer is.
  void kill_file_helpers(bool after_work);

  // What a test reads.

  struct launch {
    job_id job;
    process::run_job order;
  };
  /// Every process started, in order.
  std::vector<launch> launches;
  /// Every soft signal sent.
  std::vector<int> signals;
  /// How often each job's outputs were put in place.
  std::map<job_id, int> deliveries;
  /// Whether two runs of one job were ever alive together.
  bool ran_twice_at_once = false;
  std::size_t keepers_opened = 0;
  std::function<void(const run_news&)> on_run;
  /// Just before a lane serves it.
  std::function<void(const process::file_request&)> on_file_request;

  std::size_t running() const;
  std::size_t open_keepers() const { return keepers_.size(); }
  std::size_t open_lanes() const { return lanes_.size(); }
  std::string file(const std::string& path) const;

private:
  class keeper;
  class keeper_handle;
  class lane;
  struct user_file {
    std::string bytes;
    std::size_t synced = 0;
  };

  std::function<actors::time_point()> clock_;
  std::vector<keeper*> keepers_;
  std::vector<lane*> lanes_;
  std::map<std::string, user_file> files_;
  std::map<int, std::unique_ptr<keeper>> detached_;
  int last_detached_ = 0;
};

}  // namespace troupe::testing
