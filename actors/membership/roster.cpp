#include "actors/membership/roster.hpp"

#include "runtime/system/codec.hpp"

namespace troupe::actors::membership {
namespace {

const std::string invitation_prefix = "Ni";
const std::string node_prefix = "Nn";

template <class Record>
void read_records(const store::snapshot& stored, const std::string& prefix,
                  std::map<std::string, Record>& into) {
  stored.scan(prefix, prefix + '\xff', [&](std::string_view key, std::string_view value) {
    into.emplace(key.substr(prefix.size()), decode<Record>(value));
    return true;
  });
}

store::batch single_put(std::string key, std::string value) {
  store::batch changes;
  changes.put(std::move(key), std::move(value));
  return changes;
}

}  // namespace

void node_record::set_certificate(std::string issued) {
  net::member said = net::member_in(issued);
  public_key = net::public_key_in(issued);
  certificate = std::move(issued);
  name = std::move(said.name);
  roles = std::move(said.roles);
  hosts = std::move(said.hosts);
  expires = said.expires;
}

roster roster::read(const store::snapshot& stored) {
  roster found;
  read_records(stored, invitation_prefix, found.invitations);
  read_records(stored, node_prefix, found.nodes);
  return found;
}

store::batch roster::save_invitation(const std::string& hash) const {
  return single_put(invitation_prefix + hash, encode(invitations.at(hash)));
}

store::batch roster::save_node(const std::string& id) const {
  return single_put(node_prefix + id, encode(nodes.at(id)));
}

store::batch roster::forget_expired(std::int64_t time) {
  store::batch changes;
  const auto forget = [&](auto& records, const std::string& prefix) {
    std::erase_if(records, [&](const auto& entry) {
      if (entry.second.expires < time) changes.erase(prefix + entry.first);
      return entry.second.expires < time;
    });
  };
  forget(invitations, invitation_prefix);
  forget(nodes, node_prefix);
  return changes;
}

}  // namespace troupe::actors::membership
