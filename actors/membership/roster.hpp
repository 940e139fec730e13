#pragma once

#include <map>
#include <string>

#include "actors/protocol/member_messages.hpp"
#include "net/certificate.hpp"
#include "store/store.hpp"

// What the registry keeps in the store. docs/admin.md lists the keys.
namespace troupe::actors::membership {

struct invitation_record {
  std::string roles;
  knob_values settings;
  std::int64_t uses_left = 0;
  std::int64_t expires = 0;
  bool cancelled = false;
  MSGPACK_DEFINE_MAP(roles, settings, uses_left, expires, cancelled)
};

struct node_record {
  /// The newest that it was given, and what that says.
  std::string certificate;
  std::string public_key;
  std::string name;
  net::role_set roles;
  std::vector<std::string> hosts;
  std::int64_t expires = 0;

  /// The hash of the secret that it joined with.
  std::string invitation;
  std::string network;
  std::string address;
  std::string version;
  std::int64_t last_seen = 0;
  bool revoked = false;
  MSGPACK_DEFINE_MAP(certificate, public_key, name, roles, hosts, expires, invitation, network, address,
                     version, last_seen, revoked)

  void set_certificate(std::string issued);
};

struct roster {
  /// By the hash of the secret.
  std::map<std::string, invitation_record> invitations;
  /// By id.
  std::map<std::string, node_record> nodes;

  static roster read(const store::snapshot& stored);

  store::batch save_invitation(const std::string& hash) const;
  store::batch save_node(const std::string& id) const;

  /// Drops the invitations and nodes that expired before `time`.
  store::batch forget_expired(std::int64_t time);
};

}  // namespace troupe::actors::membership
