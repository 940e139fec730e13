#pragma once

#include <memory>
#include <optional>

#include "actors/protocol/cluster_ad_memory.hpp"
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
  };

  /// Sends nothing yet. A job that cannot be started at all has its outcome at once.
  run(job_ptr row, std::uint64_t number, const setting& where);

  /// Tells the slot to start the job. An attempt that is resumed goes on without this.
  void begin(duration lease);
  void stop(stop_reason why);

  /// Takes a keeper's event or a lane's reply, and says whether it was one.
  bool receive(const message& content);

  /// Whether the outputs will arrive whatever becomes of the claim.
  bool delivering() const { return files_ && files_->delivering(); }

  std::uint64_t number() const { return number_; }
  /// Set once nothing of the attempt runs or moves any more.
  const attempt_outcome* outcome() const { return outcome_.get(); }

private:
  void on_input_taken(const process::input_taken&);
  void on_want_inputs(const process::want_inputs& wanted);
  void on_streamed(const process::streamed_output& part);
  void on_packed(const process::packed_output& part);
  void on_start_failed(const process::start_failed& failed);
  void on_ended(const process::job_ended& ended);
  void on_lane(lane_reply& mail);
  void plan(bool transfer);
  void switch_to_transfer();
  void settle();

  job_ptr row_;
  std::uint64_t number_;
  process::host& host_;
  context& world_;
  ordered_link& link_;
  cluster_ad_memory& ads_sent_;
  duration lease_{};
  /// Only for messages.
  classad::value slot_name_;
  /// With `$$()` filled in.
  classad::ad ad_;
  std::optional<transfers> files_;
  bool stopping_ = false;
  /// What the keeper said; files may still be moving.
  std::unique_ptr<attempt_outcome> ended_;
  std::unique_ptr<attempt_outcome> outcome_;
};

}  // namespace troupe::actors::queue
