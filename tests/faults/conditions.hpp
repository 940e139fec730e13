#pragma once

#include <unistd.h>

#include <cstdlib>

#include "tests/servers/site.hpp"

namespace troupe::testing {

inline int number_from_environment(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : static_cast<int>(to_integer(text).value());
}

/// A sanitizer holds back freed memory, and adds its own.
inline bool memory_is_comparable() {
  return number_from_environment("TROUPE_SANITIZED", 0) == 0;
}

/// What a node holds that would grow with a leak.
struct footprint {
  explicit footprint(const pool& node) {
    const std::filesystem::path process = fmt::format("/proc/{}", node.node().pid());
    for (const auto& entry : std::filesystem::directory_iterator(process / "fd")) {
      std::error_code closed;
      // The store keeps up to 200 of its tables open.
      if (std::filesystem::read_symlink(entry, closed).extension() != ".ldb" && !closed) ++descriptors;
    }
    const std::string status = read_file(process / "status");
    memory_mib = std::stoi(status.substr(status.find("RssAnon:") + 8)) / 1024;
  }

  int descriptors = 0;
  int memory_mib = 0;
};

/// Waits until the machine has ended its claims.
inline void await_no_sandbox(const pool& machine) {
  const std::filesystem::path folder = machine.local_dir() / "execute";
  await_in_folder(folder, [&] {
    const std::filesystem::directory_iterator entries(folder);
    return std::none_of(begin(entries), end(entries), [](const auto& entry) {
      return entry.path().filename().native().starts_with("keeper-");
    });
  });
}

inline void await_log_line(const pool& node, const std::string& log, std::string_view text) {
  const std::filesystem::path file = node.local_dir() / "log" / log;
  await_in_folder(file.parent_path(), [&] { return bool(holds(read_file(file), text)); });
}

}  // namespace troupe::testing
