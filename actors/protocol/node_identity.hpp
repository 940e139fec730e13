#pragma once

#include <string>

#include "actors/protocol/address.hpp"

namespace troupe::actors {

/// What every role knows of its node, beyond the configuration.
struct node_identity {
  /// The machine's full name.
  std::string host;
  /// "<ip:port>", for ads and event logs.
  std::string contact;
  /// The account that the node runs as.
  std::string account;
  /// It can act as any user.
  bool has_root = false;
  address collector;
  address negotiator;

  /// A configured STARTD_NAME or SCHEDD_NAME, completed as HTCondor does.
  std::string qualify(const std::string& name) const {
    if (name.empty() || name == host) return host;
    return name.find('@') == std::string::npos ? name + '@' + host : name;
  }
};

}  // namespace troupe::actors
