#pragma once

#include <memory>

#include "runtime/dag/clerk.hpp"
#include "runtime/process/file_messages.hpp"
#include "runtime/process/files/log_appender.hpp"
#include "runtime/process/stream/output_receiver.hpp"
#include "runtime/process/stream/packer.hpp"

namespace troupe::process {

/// Does the requests of one lane, blocking. Destroying it removes unfinished outputs.
class lane_worker {
public:
  file_reply perform(file_request request);

private:
  file_reply handle(check_paths& request);
  file_reply handle(append_log& request);
  file_reply handle(open_inputs& request);
  file_reply handle(read_chunk& request);
  file_reply handle(open_outputs& request);
  file_reply handle(write_chunk& request);
  file_reply handle(write_at& request);
  file_reply handle(sync_writes& request);
  file_reply handle(spool_errand& request);
  file_reply handle(workflow_errand& request);

  dag::clerk clerk_;
  log_appender log_;
  std::unique_ptr<packer> inputs_;
  std::unique_ptr<output_receiver> outputs_;
};

}  // namespace troupe::process
