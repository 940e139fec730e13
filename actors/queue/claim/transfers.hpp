#pragma once

#include <optional>

#include "actors/protocol/ordered_link.hpp"
#include "actors/queue/claim/file_plan.hpp"
#include "actors/queue/file_lane.hpp"
#include "actors/queue/job/outcome.hpp"

namespace troupe::actors::queue {

/// Moves one attempt's files between the owner's file helper and the slot. Each direction keeps at most
/// `window` chunks under way, so a file of any size costs little memory.
class transfers {
public:
  static constexpr int window = 4;

  struct trouble {
    hold_cause cause;
    /// The helper failed and not the job's files, so another try may work.
    bool passing = false;
  };

  transfers(file_plan plan, std::string owner, process::host& host, context& world, ordered_link& slot)
      : plan_(std::move(plan)), owner_(std::move(owner)), host_(host), world_(world), slot_(slot) {}

  /// Once, for the order to start.
  job_paths take_paths() { return std::move(plan_.paths); }
  /// For a new attempt: starts sending the inputs, and empties the files that will be streamed to.
  void begin();
  void input_taken();
  /// Sends the content of files that were only offered.
  void send_wanted(const process::want_inputs& wanted);
  void write_streamed(const process::streamed_output& part);

  /// After the job: syncs what was streamed, and fetches the outputs that are wanted.
  void conclude(bool with_standard_files, bool with_outputs);
  /// Has the keeper send these files. `conclude` does so for the outputs.
  void fetch(process::output_placement placement);
  void write_output(const process::packed_output& part);

  void on_reply(lane_reply& mail);
  /// Takes no more from the slot, and delivers no outputs. It is `finished` once the helper has answered.
  void call_off();

  /// After `conclude`: whether all is done, or has failed.
  bool finished() const { return !outputs_ && !streaming(); }
  /// The last chunk is with the helper, which may be putting the outputs in place: it is too late to call
  /// them off.
  bool delivering() const { return outputs_ && last_output_sent_; }

  /// Whether some outputs are still with the slot.
  bool fetching() const { return outputs_ && !last_output_sent_; }
  /// A write to a streamed file is under way. It goes to the file itself, so no other attempt may begin.
  bool streaming() const { return streams_ && streams_.unanswered() > 0; }
  /// Since when the helper has owed an answer about an output, and given none.
  std::optional<time_point> stalled_since() const;

  bool in_place() const { return !plan_.outputs; }
  const std::optional<trouble>& failure() const { return failure_; }
  std::int64_t bytes_in() const { return bytes_in_; }
  std::int64_t bytes_out() const { return bytes_out_; }

private:
  void open_inputs(process::open_inputs request);
  void on_input(process::file_reply& reply);
  void on_output(const process::file_reply& reply);
  void on_stream(const process::file_reply& reply);
  void send_write(file_lane& lane, process::file_request request);
  void write_at(const std::string& path, std::uint64_t offset, std::string bytes);
  void fail(const process::file_reply& reply, std::string_view what, hold_code code);

  file_plan plan_;
  std::string owner_;
  process::host& host_;
  context& world_;
  ordered_link& slot_;

  file_lane inputs_;
  file_lane outputs_;
  file_lane streams_;
  /// The machine may ask for each of these once, and for nothing else.
  std::vector<process::input_file> offered_;
  bool inputs_open_ = false;
  bool outputs_flowing_ = false;
  bool last_output_sent_ = false;
  bool stream_owed_credit_ = false;
  bool called_off_ = false;
  time_point waits_since_;
  std::optional<trouble> failure_;
  std::int64_t bytes_in_ = 0;
  std::int64_t bytes_in_earlier_streams_ = 0;
  std::int64_t bytes_out_ = 0;
  std::int64_t bytes_out_earlier_streams_ = 0;
};

}  // namespace troupe::actors::queue
