#pragma once

#include <sys/resource.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/config/settings.hpp"
#include "runtime/system/fields.hpp"

// How a node's process becomes the next: it checks its program, as that is installed now, and execs it.
namespace troupe::actors::node {

/// Its version changes only when a reader could not make sense of an older or newer one.
struct testament {
  static constexpr int current_version = 1;

  int version = current_version;
  /// The descriptor that locks LOCAL_DIR, so that no other node can start in between.
  int lock = -1;
  /// For `process::host_options`.
  std::string helpers;
  std::map<std::string, std::string> estates;
  TROUPE_FIELDS(version, lock, helpers, estates)
};

/// The program and the arguments that this process was started with.
class successor {
public:
  successor();

  /// Has it read the configuration, and waits for that. Returns why it could not take over from a node that
  /// runs with `knobs`, or nothing.
  std::string find_fault(const config::settings& knobs) const;

  /// Call it when no other thread is left. The program starts with that limit on descriptors. Throws
  /// std::system_error.
  [[noreturn]] void take_over(const testament& left, const rlimit& descriptors) const;

private:
  std::string program_;
  std::vector<std::string> words_;
};

/// Whether `successor::find_fault` has started this process. It must then throw what would keep it from
/// starting, or call `confirm_check`, and end.
bool started_for_check();
void confirm_check(const config::settings& knobs);

/// What the process before has left, if there was one. Call it once, before any thread exists.
std::optional<testament> read_testament();

}  // namespace troupe::actors::node
