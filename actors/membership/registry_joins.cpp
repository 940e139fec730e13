// The registry's invitations, and the joins that spend them.

#include <fmt/format.h>

#include "actors/membership/join_code.hpp"
#include "actors/membership/registry.hpp"
#include "actors/membership/role_names.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/version.hpp"

namespace troupe::actors::membership {
namespace {

constexpr std::string_view invite_anew = "ask for a new one from 'troupe invite'";

void carry(knob_values& settings, const char* knob, const std::string& value) {
  if (value.empty()) return;
  if (!net::is_host(value))
    throw input_error(fmt::format("{} may hold only letters, digits, dots, dashes and underscores", knob));
  settings[knob] = value;
}

void require_fit(const join_pool& joiner, std::int64_t now) {
  if (joiner.protocol != join_protocol) {
    throw input_error(fmt::format("the node's version, {:.40}, cannot join a manager of version {}",
                                  joiner.version, version()));
  }
  const std::int64_t tolerance = net::clock_tolerance.count();
  if (joiner.time < now - tolerance || joiner.time > now + tolerance) {
    throw input_error(fmt::format("the node's clock is {} minutes {} the manager's; set the clocks",
                                  std::abs(joiner.time / 60 - now / 60),
                                  joiner.time < now ? "behind" : "ahead of"));
  }
}

void require_open(const invitation_record& invitation, std::int64_t now) {
  if (invitation.cancelled) throw input_error(fmt::format("the code was cancelled; {}", invite_anew));
  if (invitation.uses_left == 0) throw input_error(fmt::format("the code has been used; {}", invite_anew));
  if (invitation.expires <= now) throw input_error(fmt::format("the code has expired; {}", invite_anew));
}

}  // namespace

void registry::on_invite(const make_invitation& order) {
  invitation_record invitation{.roles = listed_names(certified_names(parse_roles(order.roles))),
                               .uses_left = order.uses,
                               .expires = unix_time() + order.lifetime};
  if (invitation.roles.empty()) throw input_error("name a role: COLLECTOR, NEGOTIATOR, SCHEDD or STARTD");
  carry(invitation.settings, "UID_DOMAIN", order.uid_domain);
  carry(invitation.settings, "FILESYSTEM_DOMAIN", order.filesystem_domain);
  carry(invitation.settings, "PRIVATE_NETWORK_NAME", order.network);

  const join_code code{
      {settings_.host, settings_.gateway_port, net::fingerprint_of(settings_.authority.certificate())},
      net::random_hex(join_code::digits / 2)};
  const std::string hash = net::sha256_hex(code.secret);
  world().log(fmt::format("{} made invitation {:.8} for {} node(s) with {}", order.by.user, hash, order.uses,
                          invitation.roles));
  const invitation_made made{to_string(code), invitation.expires};
  store::batch changes = roster_.forget_expired(unix_time() - memory.count());
  roster_.invitations.emplace(hash, std::move(invitation));
  changes.append(roster_.save_invitation(hash));
  commit_and_answer(std::move(changes), made);
}

void registry::on_cancel(const cancel_invitation& order) {
  const std::string hash = net::sha256_hex(parse_join_code(order.code).secret);
  if (!roster_.invitations.contains(hash)) throw input_error("this manager knows no such code");
  roster_.invitations.at(hash).cancelled = true;
  world().log(fmt::format("{} cancelled invitation {:.8}", order.by.user, hash));
  commit_and_answer(roster_.save_invitation(hash), invitation_cancelled{});
}

void registry::on_join(const join_pool& joiner) {
  try {
    admit(joiner);
  } catch (const input_error& error) {
    world().log(one_line(
        fmt::format("Refused a join from {:.255} at {}: {}", joiner.name, joiner.from, error.what())));
    answer(asker(), refusal{refusal::kind::forbidden, error.what()});
  }
}

void registry::admit(const join_pool& joiner) {
  require_fit(joiner, unix_time());
  const std::string hash = net::sha256_hex(joiner.secret);
  const auto found = roster_.invitations.find(hash);
  if (found == roster_.invitations.end())
    throw input_error(fmt::format("the code is unknown, or expired long ago; {}", invite_anew));

  for (const auto& [id, node] : roster_.nodes) {
    if (node.public_key != joiner.public_key) continue;
    if (node.revoked)
      throw input_error("this node has been revoked; remove its identity folder to start anew");
    // Its first answer was lost.
    if (node.invitation == hash) return grant(id, {});
  }

  invitation_record& invitation = found->second;
  require_open(invitation, unix_time());
  // Every message copies an id, and a std::string holds this length without allocating.
  const std::string id = net::random_hex(7);
  node_record node{.invitation = hash, .address = joiner.from, .last_seen = unix_time()};
  node.set_certificate(settings_.authority.issue(
      {id, joiner.name, certified_names(parse_roles(invitation.roles))}, joiner.public_key, unix_time()));
  roster_.nodes.emplace(id, std::move(node));
  --invitation.uses_left;
  world().log(fmt::format("{} ({}) joined from {} with {}, by invitation {:.8}", joiner.name, id, joiner.from,
                          invitation.roles, hash));
  grant(id, roster_.save_invitation(hash));
}

void registry::grant(const std::string& id, store::batch changes) {
  const node_record& node = roster_.nodes.at(id);
  const invitation_record& invitation = roster_.invitations.at(node.invitation);
  knob_values settings = invitation.settings;
  settings["DAEMON_LIST"] = "MASTER " + invitation.roles;
  settings["MANAGER_HOST"] = settings["COLLECTOR_HOST"] = settings_.collector_host;
  if (settings.contains("PRIVATE_NETWORK_NAME")) settings["CCB_ADDRESS"] = settings_.collector_host;
  if (node.roles.contains(to_string(role::collector)))
    settings["CONDOR_VIEW_HOST"] = settings_.collector_host;
  changes.append(roster_.save_node(id));
  commit_and_answer(std::move(changes), join_granted{node.certificate, std::move(settings), revoked_ids()});
}

}  // namespace troupe::actors::membership
