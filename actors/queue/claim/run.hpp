#pragma once

#include <memory>
#include <optional>

#include "actors/protocol/cluster_ad_memory.hpp"
#include "actors/queue/checkpoint/checkpoints.hpp"
#include "actors/queue/claim/transfers.hpp"
#include "actors/queue/job/job.hpp"

namespace troupe::actors::queue {

/// One attempt as its shadow sees it, from the order to start until there is an outcome.
class run {
public:
  struct setting {
    process::host& host;
    context& world;
    ordered_link& link;
    cluster_ad_memory& ads_sent;
    const classad::ad& slot;
    const std::string& spool;
  };

  /// Sends nothing yet. A job that cannot be started at all has its outcome at once.
  run(job_ptr row, std::uint64_t number, const setting& where);

  /// Tells the slot to start the job. An attempt that is resumed goes on without this.
  void begin(duration lease);
  void stop(stop_reason why);
  /// The machine wants the job gone, so it does not run again here after a checkpoint.
  void expect_eviction() { evicting_ = true; }

  /// The slot is gone. What the file helper has whole is still delivered, and there is no outcome until it
  /// has answered.
  void lose_slot(const std::string& cause);

  /// Takes a keeper's event, a lane's reply or a `checkpoint_answer`, and says whether it was one.
  bool receive(const message& content);

  /// Whether the outputs will arrive whatever becomes of the claim.
  bool delivering() const { return saving_ == saving::no && files_ && files_->delivering(); }

  bool streaming() const { return files_ && files_->streaming(); }
  bool writes_through_helper() const { return files_ && !files_->in_place(); }
  /// Whether the loss of the slot would cost work that somebody still wants.
  bool needs_slot() const;
  /// From when the slot may be given up, if the writing of outputs goes on standing still. Where that would
  /// lose the job's work, it waits at least for as long as the work took.
  std::optional<time_point> stall_deadline(duration patience) const;

  std::uint64_t number() const { return number_; }
  /// Set once nothing of the attempt runs or moves any more.
  const attempt_outcome* outcome() const { return outcome_.get(); }

private:
  /// The steps of saving a checkpoint.
  enum class saving : std::uint8_t { no, beginning, fetching, committing };

  void on_input_taken(const process::input_taken&);
  void on_want_inputs(const process::want_inputs& wanted);
  void on_streamed(const process::streamed_output& part);
  void on_packed(const process::packed_output& part);
  void on_start_failed(const process::start_failed& failed);
  void on_ended(const process::job_ended& ended);
  void on_lane(lane_reply& mail);
  void plan(bool transfer);
  void switch_to_transfer();
  void hold_as_unfit();
  void cut_short(attempt_outcome outcome);
  void settle();

  // In run_checkpoints.cpp.
  void save_checkpoint();
  void on_checkpoint_answer(const checkpoint_answer& answer);
  void commit_checkpoint_files();
  void tell_server(message content) const;

  job_ptr row_;
  std::uint64_t number_;
  process::host& host_;
  context& world_;
  ordered_link& link_;
  cluster_ad_memory& ads_sent_;
  const std::string& spool_;
  duration lease_{};
  /// Only for messages.
  classad::value slot_name_;
  /// With `$$()` filled in.
  classad::ad ad_;
  std::optional<transfers> files_;
  std::optional<stop_reason> stop_;
  bool evicting_ = false;
  /// Why the job is to be held, if its ad has turned out unfit after the start.
  std::string unfit_;
  saving saving_ = saving::no;
  /// Once saved, the job goes on in its sandbox.
  bool runs_again_ = false;
  /// Tells the answers about this save from those about any other.
  std::uint64_t save_number_ = 0;
  /// What the keeper said; files may still be moving.
  std::unique_ptr<attempt_outcome> ended_;
  std::unique_ptr<attempt_outcome> outcome_;
};

}  // namespace troupe::actors::queue
