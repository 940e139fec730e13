#include "actors/gateway/access.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "actors/gateway/routes.hpp"
#include "net/interfaces.hpp"
#include "net/sockets.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

net::response unauthorized(std::string_view cause) {
  auto answer = net::error_response(401, cause);
  answer.headers["WWW-Authenticate"] = "Bearer";
  return answer;
}

/// The knob that keeps the caller from a route, if any does.
std::string bar_to(need wanted, bool reads, const standing& rank) {
  if (wanted != need::queue && rank.administers && (wanted == need::acquaintance || !reads)) return {};
  return reads || wanted == need::acquaintance ? rank.barred_from_reading : rank.barred_from_writing;
}

bool is_open_to_all(const net::request& head) {
  return std::ranges::any_of(all_routes(), [&](const route& each) {
    return each.wanted == need::nothing && each.takes(head.method) && each.path == head.path;
  });
}

}  // namespace

access::access(const config::settings& configured)
    : tokens_(configured.string("LOCAL_DIR")),
      personal_(configured.personal()),
      domain_('@' + configured.string("UID_DOMAIN")),
      own_account_(user_name(::geteuid())),
      super_users_{"root", own_account_},
      this_machine_{.addresses = net::own_addresses("*"),
                    .names = split_list(configured.expand("localhost $(HOSTNAME) $(FULL_HOSTNAME)")),
                    .is_local = true},
      browsers_(this_machine_.names),
      node_policy_(configured, "MASTER"),
      queue_policy_(configured, "SCHEDD"),
      joiners_(configured, "ALLOW_DAEMON") {
  for (const std::string& entry : configured.for_subsystem("SCHEDD").list("QUEUE_SUPER_USERS")) {
    const auto at = entry.find('@');
    if (at == std::string::npos || iequals(entry.substr(at), domain_))
      super_users_.push_back(entry.substr(0, at));
  }
}

std::variant<std::string, net::response> access::admit(const net::request& head,
                                                       const net::peer& from) const {
  if (from.uid) {
    if (!personal_ || from.uid == 0U || from.uid == ::geteuid()) return std::string();
    return net::error_response(403, "this is another user's personal pool");
  }
  if ((head.path == join_path && from.secure) || is_open_to_all(head)) return std::string();
  constexpr std::string_view scheme = "Bearer ";
  const auto header = head.headers.find("Authorization");
  const bool has_bearer = header != head.headers.end() && istarts_with(header->second, scheme);
  const std::string token =
      has_bearer ? std::string(trim(header->second.substr(scheme.size()))) : session_token(head);
  if (token.empty())
    return unauthorized("send the header \"Authorization: Bearer TOKEN\"; `troupe token` prints a token");
  if (const auto cause =
          has_bearer ? browsers_.check_token_use(head) : browsers_.check_session_use(head, from.secure))
    return net::error_response(403, *cause);
  try {
    return tokens_.verify(token, std::chrono::system_clock::now()).id;
  } catch (const input_error& error) {
    return unauthorized(error.what());
  }
}

std::variant<caller, net::response> access::authorize(const net::call& admitted, need wanted) const {
  const net::peer& from = admitted.from;
  if (wanted == need::nothing) return caller{};
  if (wanted == need::joining) {
    if (!from.secure)
      return net::error_response(403, "a node joins over TLS, with 'troupe node --join CODE'");
    if (joiners_.empty() || joiners_.includes_host(describe("", from))) return caller{};
    return net::error_response(403, fmt::format("ALLOW_DAEMON admits no node from {}", from.address));
  }
  const auto user =
      from.uid ? user_name(*from.uid) : tokens_.holder(admitted.caller, std::chrono::system_clock::now());
  if (!user) return unauthorized("the token has expired or been revoked");

  const bool super_user = std::ranges::count(super_users_, *user) > 0;
  const standing rank = (wanted == need::queue ? queue_policy_ : node_policy_)
                            .judge(describe(*user, from), super_user, !from.uid);
  const bool reads = only_reads(admitted.message);
  const std::string bar = bar_to(wanted, reads, rank);
  if (bar.empty()) return caller{*user, wanted == need::queue ? rank.rules_jobs : rank.administers};
  return net::error_response(
      403, fmt::format("{}{} at {} may not {} here, by this node's {}", *user, domain_,
                       from.uid ? "this machine" : from.address,
                       rank.barred_from_reading.empty() ? "submit or change anything" : "read", bar));
}

std::variant<caller, net::response> access::authorize_forwarded(const voucher& by, bool reads) const {
  const std::string full_name = by.user + '@' + by.uid_domain;
  const bool name_counts = iequals('@' + by.uid_domain, domain_);
  if (!name_counts && !reads) {
    return net::error_response(
        403, fmt::format("{} may not submit or change anything at a server of the UID_DOMAIN {}", full_name,
                         domain_.substr(1)));
  }
  visitor who = describe(by.user, {.uid = {}, .address = by.address});
  if (!name_counts) who.users = {full_name};
  const bool super_user = name_counts && std::ranges::count(super_users_, by.user) > 0;
  const standing rank = queue_policy_.judge(who, super_user, by.by_token);
  const std::string& bar = reads ? rank.barred_from_reading : rank.barred_from_writing;
  if (bar.empty()) return name_counts ? caller{by.user, rank.rules_jobs} : caller{full_name};
  return net::error_response(
      403, fmt::format("{} at {} may not {} at that server, by its {}", full_name, by.address,
                       rank.barred_from_reading.empty() ? "submit or change anything" : "read", bar));
}

std::string access::owner_named(const std::string& user) const {
  const auto at = user.rfind('@');
  // A directory server's accounts may have a domain in their own names.
  if (at == std::string::npos || at == 0 || !iequals(user.substr(at), domain_) || has_account(user))
    return user;
  return user.substr(0, at);
}

visitor access::describe(const std::string& user, const net::peer& from) const {
  visitor who = this_machine_;
  if (!from.uid && !net::is_loopback(from.address) && std::ranges::count(who.addresses, from.address) == 0) {
    who = {.addresses = {from.address}};
    if (node_policy_.has_host_patterns() || queue_policy_.has_host_patterns() || joiners_.has_host_patterns())
      who.names = split_list(net::confirmed_name_of(from.address));
  }
  who.users = {user + domain_};
  if (user == own_account_) who.users.push_back("condor" + domain_);
  return who;
}

}  // namespace troupe::actors::gateway
