#include "actors/queue/claim/transfers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace troupe::actors::queue {

void transfers::begin() {
  for (const std::string* path : {&plan_.streamed_output, &plan_.streamed_error}) {
    if (!path->empty()) write_at(*path, 0, {});
  }
  if (!plan_.inputs.empty()) open_inputs({std::move(plan_.inputs), plan_.shares_inputs});
}

void transfers::send_wanted(const process::want_inputs& wanted) {
  process::open_inputs request;
  for (const std::uint32_t place : wanted.offers) {
    if (place >= offered_.size() || offered_[place].path.empty()) continue;
    request.files.push_back(std::exchange(offered_[place], {}));
  }
  if (!request.files.empty()) open_inputs(std::move(request));
}

void transfers::open_inputs(process::open_inputs request) {
  inputs_open_ = false;
  bytes_in_earlier_streams_ = bytes_in_;
  inputs_ = file_lane(host_, owner_, world_);
  inputs_.send(std::move(request));
  for (int credit = 0; credit < window; ++credit) inputs_.send(process::read_chunk{});
}

void transfers::input_taken() {
  if (inputs_) inputs_.send(process::read_chunk{});
}

void transfers::on_input(process::file_reply& reply) {
  if (reply.failed) {
    inputs_ = {};
    return fail(reply, "Transfer input files failure", hold_code::transfer_input_error);
  }
  if (!std::exchange(inputs_open_, true)) return;
  bytes_in_ = bytes_in_earlier_streams_ + static_cast<std::int64_t>(reply.size);
  std::ranges::move(reply.offered, std::back_inserter(offered_));
  if (reply.part.last) inputs_ = {};
  slot_.send(process::feed_input{std::move(reply.part)});
}

void transfers::write_streamed(const process::streamed_output& part) {
  const std::string& path = part.is_error ? plan_.streamed_error : plan_.streamed_output;
  if (path.empty()) return slot_.send(process::stream_taken{});
  stream_owed_credit_ = true;
  write_at(path, part.offset, part.bytes);
  // With the credit the slot forgets the piece, and a later shadow would not know to sync it.
  send_write(streams_, process::sync_writes{});
}

void transfers::send_write(file_lane& lane, process::file_request request) {
  if (!stalled_since()) waits_since_ = world_.now();
  lane.send(std::move(request));
}

std::optional<time_point> transfers::stalled_since() const {
  if (streaming() || (outputs_ && outputs_.unanswered() > 0)) return waits_since_;
  return std::nullopt;
}

void transfers::call_off() {
  called_off_ = true;
  inputs_ = {};
  if (outputs_.unanswered() == 0) outputs_ = {};
}

void transfers::write_at(const std::string& path, std::uint64_t offset, std::string bytes) {
  if (!streams_) streams_ = file_lane(host_, owner_, world_);
  send_write(streams_, process::write_at{path, offset, std::move(bytes)});
}

void transfers::on_stream(const process::file_reply& reply) {
  if (reply.failed)
    fail(reply, "Cannot write the job's streamed output", hold_code::unable_to_open_output_stream);
  if (streams_.unanswered() == 0 && std::exchange(stream_owed_credit_, false))
    slot_.send(process::stream_taken{});
}

void transfers::conclude(bool with_standard_files, bool with_outputs) {
  inputs_ = {};
  offered_.clear();
  if (streams_) send_write(streams_, process::sync_writes{});
  if (!plan_.outputs || !with_standard_files) return;
  if (!with_outputs) {
    plan_.outputs->selection.new_files = false;
    plan_.outputs->selection.names.clear();
  }
  fetch(std::move(*plan_.outputs));
}

void transfers::fetch(process::output_placement placement) {
  outputs_flowing_ = last_output_sent_ = false;
  bytes_out_earlier_streams_ = bytes_out_;
  slot_.send(process::pack_outputs{placement.selection});
  slot_.send(process::pull_output{});
  outputs_ = file_lane(host_, owner_, world_);
  send_write(outputs_, process::open_outputs{std::move(placement)});
}

void transfers::write_output(const process::packed_output& part) {
  if (!fetching() || called_off_) return;
  last_output_sent_ = part.part.last;
  send_write(outputs_, process::write_chunk{part.part});
  // Most outputs fit one chunk, so the window opens only once there is a second.
  if (last_output_sent_ || std::exchange(outputs_flowing_, true)) return;
  for (int credit = 1; credit < window; ++credit) slot_.send(process::pull_output{});
}

void transfers::on_output(const process::file_reply& reply) {
  bytes_out_ = std::max(bytes_out_, bytes_out_earlier_streams_ + static_cast<std::int64_t>(reply.size));
  if (reply.failed) fail(reply, "Transfer output files failure", hold_code::transfer_output_error);
  if (reply.failed || ((last_output_sent_ || called_off_) && outputs_.unanswered() == 0)) {
    outputs_ = {};
  } else if (outputs_flowing_ && !last_output_sent_ && !called_off_) {
    slot_.send(process::pull_output{});
  }
}

void transfers::on_reply(lane_reply& mail) {
  if (inputs_.take(mail)) {
    on_input(mail.reply);
  } else if (outputs_.take(mail)) {
    waits_since_ = world_.now();
    on_output(mail.reply);
  } else if (streams_.take(mail)) {
    waits_since_ = world_.now();
    on_stream(mail.reply);
  }
}

void transfers::fail(const process::file_reply& reply, std::string_view what, hold_code code) {
  if (failure_) return;
  failure_ = {{fmt::format("{}: {}", what, reply.failed.text), code, reply.failed.number}, reply.helper_lost};
}

}  // namespace troupe::actors::queue
