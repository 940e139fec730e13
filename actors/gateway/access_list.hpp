#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/config/settings.hpp"

namespace troupe::actors::gateway {

/// Who asks and from where, in the terms of HTCondor's ALLOW and DENY lists.
struct visitor {
  /// `account@domain`. The node's own account is also `condor`.
  std::vector<std::string> users;
  /// The host's IPv4 addresses and names.
  std::vector<std::string> addresses;
  std::vector<std::string> names;
  bool is_local = false;
};

/// One such list. An entry is `HOST`, `USER@DOMAIN` or `USER@DOMAIN/HOST`; a host is a name, an address or a
/// network, and `*` stands for any text.
class access_list {
public:
  /// It looks up the hosts' names, so it may block. Throws input_error for an entry that it cannot honour.
  access_list(const config::settings& configured, const std::string& knob);

  const std::string& knob() const { return knob_; }
  bool empty() const { return entries_.empty(); }
  /// Whether matching needs a visitor's `names`.
  bool has_host_patterns() const;

  bool includes(const visitor& who) const;
  /// By an entry that spells out their account.
  bool names(const visitor& who) const;
  /// Whoever the user is.
  bool includes_host(const visitor& who) const;

private:
  struct network {
    std::uint32_t address = 0;
    std::uint32_t mask = 0;
  };
  struct entry {
    std::string user = "*";
    std::string host = "*";
    std::vector<network> networks = {};

    bool fits_user(const visitor& who) const;
    bool fits_host(const visitor& who) const;
  };

  static entry parse_entry(const std::string& text);
  static std::vector<network> networks_of(const std::string& host);

  std::string knob_;
  std::vector<entry> entries_;
};

}  // namespace troupe::actors::gateway
