#pragma once

#include <string>

#include "actors/protocol/address.hpp"
#include "actors/protocol/role.hpp"
#include "runtime/classad/ad.hpp"

namespace troupe::actors {

/// The id of a node that belongs to no pool but its own.
inline constexpr const char* lone_node = "local";

/// What every role knows of its node, beyond the configuration.
struct node_identity {
  /// Random, and kept for life. A personal pool's is `lone_node`.
  std::string id;
  /// Those that it runs.
  role_set roles;
  /// The machine's full name.
  std::string host;
  /// "<ip:port>", for ads and event logs.
  std::string contact;
  /// PrivateNetworkName, PrivateAddress and BrokerAddress, where they apply.
  classad::ad network_attributes;
  /// The account that the node runs as.
  std::string account;
  /// It can act as any user.
  bool has_root = false;
  /// The version of the cgroups that its keepers may make, or 0.
  int cgroup_version = 0;
  /// Apptainer's path. Empty if there is none.
  std::string container_runtime;
  address collector;
  address negotiator;
  address registry;
  /// The path that runs this program again. Empty for a scripted or simulated node.
  std::string program;

  /// A configured STARTD_NAME or SCHEDD_NAME, completed as HTCondor does.
  std::string qualify(const std::string& name) const {
    if (name.empty() || name == host) return host;
    return name.find('@') == std::string::npos ? name + '@' + host : name;
  }
};

}  // namespace troupe::actors
