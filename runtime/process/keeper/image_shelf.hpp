#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "runtime/process/confinement_messages.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// The image that a keeper last pulled or unpacked, which the claim's next job most likely needs too.
///
/// The work is a child process's, outside the job's limits, and is done while the keeper has no other child.
class image_shelf {
public:
  explicit image_shelf(std::string home) : home_(std::move(home)) {}
  image_shelf(const image_shelf&) = delete;
  image_shelf& operator=(const image_shelf&) = delete;
  ~image_shelf() { abandon(); }

  /// The path from which `order.image`, a URL or an absolute path, can be run. Empty while it is being made:
  /// ask again after SIGCHLD. `environment` is the job's. A failure throws std::runtime_error.
  std::string provide(const container_order& order, const std::vector<std::string>& environment);

  bool busy() const { return worker_ > 0; }
  /// Kills any work in progress.
  void abandon();

private:
  void start_worker(const container_order& order, const std::vector<std::string>& environment);
  bool worker_finished(const container_order& order);

  std::string home_;
  /// Tells the image on the shelf from any other. Empty if there is none.
  std::string holding_;
  std::string making_;
  pid_t worker_ = 0;
  descriptor last_words_;
};

}  // namespace troupe::process
