#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace troupe::actors::gateway {

/// Which server a node without one of its own has given each submission, by user and idempotency key. Only
/// that server can tell whether it has the jobs, so a retry may go to no other.
///
/// Each entry is a symbolic link to the node's id, which comes into being whole and only once. Calls block.
class placement_book {
public:
  explicit placement_book(const std::filesystem::path& local_dir) : folder_(local_dir / "placements") {}

  std::optional<std::string> find(const std::string& user, const std::string& key) const;

  /// Returns, once it is on disk, the node that counts: `node`, or one that another try has entered first.
  std::string enter(const std::string& user, const std::string& key, const std::string& node) const;

private:
  std::filesystem::path entry_for(const std::string& user, const std::string& key) const;
  void forget_old_entries() const;

  std::filesystem::path folder_;
};

}  // namespace troupe::actors::gateway
