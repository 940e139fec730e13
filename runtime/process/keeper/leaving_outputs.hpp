#pragma once

#include <optional>

#include "runtime/process/keeper/urls/url_transfer.hpp"
#include "runtime/process/stream/packer.hpp"

namespace troupe::process {

/// Takes one job's outputs from the sandbox: first those for URLs, then the rest as a stream, which also
/// tells of an upload that failed. Destroying it stops both.
class leaving_outputs {
public:
  /// `files` are what `sandbox::outputs` makes of the selection.
  leaving_outputs(std::vector<input_file> files, const output_selection& selection,
                  const std::string& sandbox, const url_options& for_urls);

  void stop_uploads(failure cause);

  void pull() { ++pulls_; }
  /// The next chunk, if one has been pulled and the uploads are over. Call it after each pull and SIGCHLD.
  std::optional<chunk> next();
  /// Whether a pull still waits for its chunk.
  bool owes_chunk() const { return pulls_ > 0 && !ended_; }

private:
  void open_stream(failure afterwards);

  std::vector<input_file> for_stream_;
  std::optional<url_transfer> upload_;
  std::optional<packer> stream_;
  int pulls_ = 0;
  bool ended_ = false;
};

}  // namespace troupe::process
