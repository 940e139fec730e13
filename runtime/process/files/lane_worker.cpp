#include "runtime/process/files/lane_worker.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/process/failures.hpp"
#include "runtime/process/files/path_checks.hpp"
#include "runtime/process/files/spool_work.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/store_reserve.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

/// This helper is new, and the one that opened the stream is dead.
file_reply stream_is_gone() {
  return {
      .failed = {0, "the file helper ended during the transfer"}, .helper_lost = true, .part = {{}, true}};
}

}  // namespace

file_reply lane_worker::perform(file_request request) {
  try {
    return std::visit([this](auto& held) { return handle(held); }, request);
  } catch (const std::exception& error) {
    return {.failed = to_failure(error)};
  }
}

file_reply lane_worker::handle(check_paths& request) {
  run_checks(request);
  return {};
}

file_reply lane_worker::handle(append_log& request) {
  return {.size = log_.append(request)};
}

file_reply lane_worker::handle(workflow_errand& request) {
  return {.part = {clerk_.run(request.order), !clerk_.has_more()}};
}

file_reply lane_worker::handle(open_inputs& request) {
  inputs_ = std::make_unique<packer>(std::move(request.files), request.offer_large);
  return {};
}

file_reply lane_worker::handle(read_chunk& /*request*/) {
  if (!inputs_) return stream_is_gone();
  chunk part = inputs_->next();
  return {.failed = inputs_->failed(),
          .part = std::move(part),
          .size = inputs_->content_bytes(),
          .offered = inputs_->take_offered()};
}

file_reply lane_worker::handle(open_outputs& request) {
  outputs_ = std::make_unique<output_receiver>(request.placement);
  return {};
}

file_reply lane_worker::handle(write_chunk& request) {
  if (!outputs_) return stream_is_gone();
  failure failed = outputs_->take(request.part);
  return {.failed = std::move(failed), .size = outputs_->content_bytes()};
}

file_reply lane_worker::handle(write_at& request) {
  const descriptor file =
      open_at_once(request.path, O_WRONLY | O_CREAT | (request.offset == 0 ? O_TRUNC : 0));
  // A FIFO or terminal has no positions, and takes the bytes in order.
  if (::lseek(file.get(), static_cast<off_t>(request.offset), SEEK_SET) < 0 && errno != ESPIPE) {
    throw_errno("cannot write " + request.path);
  }
  if (!request.bytes.empty())
    spare_store_reserve(file.get(), request.bytes.size(), disk_use::job_files, request.path);
  write_all(file.get(), request.bytes, request.path);
  return {.size = request.offset + request.bytes.size()};
}

file_reply lane_worker::handle(sync_writes& request) {
  for (const auto& path : request.paths) {
    // The user may have deleted the file since.
    struct stat facts {};
    if (::stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) continue;
    sync_file(open_at_once(path, O_WRONLY).get(), path);
    sync_name(path);
  }
  return {};
}

file_reply lane_worker::handle(spool_errand& request) {
  return {.part = {run_spool_errand(request), true}};
}

}  // namespace troupe::process
