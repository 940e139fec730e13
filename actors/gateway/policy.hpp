#pragma once

#include <string>
#include <string_view>

#include "actors/gateway/access_list.hpp"

namespace troupe::actors::gateway {

/// For each level, the knob that keeps a caller out; empty if none does.
struct standing {
  std::string barred_from_reading;
  std::string barred_from_writing;
  /// May invite, revoke, stop and the like.
  bool administers = false;
  /// May change any job.
  bool rules_jobs = false;
};

/// The READ, WRITE and ADMINISTRATOR lists as one role sees them. docs/admin.md has the rules.
class policy {
public:
  /// `ALLOW_READ_SUBSYSTEM` wins over `SUBSYSTEM.ALLOW_READ`, and that over `ALLOW_READ`.
  policy(const config::settings& configured, std::string_view subsystem);

  bool has_host_patterns() const;

  /// `super_user` is for root, the node's account and QUEUE_SUPER_USERS.
  standing judge(const visitor& who, bool super_user, bool by_token) const;

private:
  struct level {
    level(const config::settings& configured, std::string_view name, std::string_view subsystem);

    /// The knob that denies them, whatever else allows them.
    std::string denial(const visitor& who, bool by_token) const;

    access_list allowed;
    access_list denied;
    /// A list of authentication methods, if one leaves out tokens.
    std::string bars_tokens;
  };

  level read_;
  level write_;
  level administrator_;
};

}  // namespace troupe::actors::gateway
