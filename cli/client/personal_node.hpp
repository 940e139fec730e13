#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

namespace troupe::cli {

/// The node that a command starts when there is no configuration.
struct personal_node {
  /// Run as `troupe node`.
  std::filesystem::path program;
  std::filesystem::path local_dir;
  /// Takes its standard output and error.
  std::filesystem::path console;
  /// A node that is just exiting still holds its lock, so a failed start is tried again for this long.
  std::chrono::milliseconds patience = std::chrono::seconds(3);
};

/// Returns once `answers` does so with true, and says whether this call started the node. The node has its
/// own session and none of this process's descriptors. If it will not start, input_error gives its last
/// words.
bool start_personal_node(const personal_node& node, const std::function<bool()>& answers);

/// Says on standard error that the node was started, but only to a person: tools merge the two streams.
void announce_personal_node(const personal_node& node);

}  // namespace troupe::cli
