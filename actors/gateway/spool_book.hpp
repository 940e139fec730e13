#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/config/settings.hpp"

namespace troupe::process {
class host;
}

namespace troupe::actors::gateway {

/// The users' spools on this node: where they are, and how much of each quota is used. It touches only the
/// node's own folders; what is in a spool is for its owner's file helper. Any worker may call it.
class spool_book {
public:
  using clock = std::chrono::steady_clock;

  /// Without `helpers`, no user's file can be reached.
  spool_book(const config::settings& configured, process::host* helpers);

  process::host* helpers() const { return helpers_; }
  std::uint64_t quota() const { return quota_; }
  std::chrono::seconds lifetime() const { return lifetime_; }

  /// Returns the new spool's name.
  std::string create(const std::string& owner) const;

  /// Empty if the owner has no such spool.
  std::string folder(const std::string& owner, std::string_view name) const;

  std::vector<std::string> owners() const;
  std::vector<std::string> folders_of(const std::string& owner) const;

  /// Counts `bytes` as used, if a recent measurement shows room for `needed`.
  bool charge(const std::string& owner, std::uint64_t bytes, std::uint64_t needed, clock::time_point now);

  /// Take the mark before a measurement, so that what is charged meanwhile is not forgotten.
  std::uint64_t mark(const std::string& owner);
  void measured(const std::string& owner, std::uint64_t mark, std::uint64_t bytes, clock::time_point now);

private:
  struct account {
    std::uint64_t used = 0;
    std::uint64_t ever_charged = 0;
    /// Jobs' results come in unseen, so a measurement ages.
    clock::time_point trusted_until = clock::time_point::min();
  };

  process::host* helpers_;
  std::filesystem::path root_;
  std::uint64_t quota_;
  std::chrono::seconds lifetime_;
  std::mutex mutex_;
  std::map<std::string, account> accounts_;
};

}  // namespace troupe::actors::gateway
