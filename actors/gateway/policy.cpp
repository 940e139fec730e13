#include "actors/gateway/policy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/config/security.hpp"

namespace troupe::actors::gateway {
namespace {

access_list list_for(const config::settings& configured, const std::string& knob,
                     std::string_view subsystem) {
  const std::string special = fmt::format("{}_{}", knob, subsystem);
  return {configured.for_subsystem(subsystem), configured.defined(special) ? special : knob};
}

}  // namespace

policy::level::level(const config::settings& configured, std::string_view name, std::string_view subsystem)
    : allowed(list_for(configured, fmt::format("ALLOW_{}", name), subsystem)),
      denied(list_for(configured, fmt::format("DENY_{}", name), subsystem)) {
  const config::settings seen = configured.for_subsystem(subsystem);
  std::string knob = fmt::format("SEC_{}_AUTHENTICATION_METHODS", name);
  if (!seen.defined(knob)) knob = "SEC_DEFAULT_AUTHENTICATION_METHODS";
  if (!config::admits_method(seen.string(knob), "IDTOKENS IDTOKEN TOKENS TOKEN")) bars_tokens = knob;
}

std::string policy::level::denial(const visitor& who, bool by_token) const {
  if (denied.includes(who)) return denied.knob();
  return by_token ? bars_tokens : "";
}

policy::policy(const config::settings& configured, std::string_view subsystem)
    : read_(configured, "READ", subsystem),
      write_(configured, "WRITE", subsystem),
      administrator_(configured, "ADMINISTRATOR", subsystem) {}

bool policy::has_host_patterns() const {
  return std::ranges::any_of(std::array{&read_, &write_, &administrator_}, [](const level* each) {
    return each->allowed.has_host_patterns() || each->denied.has_host_patterns();
  });
}

standing policy::judge(const visitor& who, bool super_user, bool by_token) const {
  const bool may_administer = administrator_.denial(who, by_token).empty();
  // As in HTCondor, being on a list implies the levels below it.
  const bool listed_admin = may_administer && administrator_.allowed.includes(who);
  const bool listed_writer =
      write_.denial(who, by_token).empty() && (listed_admin || write_.allowed.includes(who));
  const auto bar = [&](const level& wanted, bool listed) {
    std::string knob = wanted.denial(who, by_token);
    return !knob.empty() || listed || wanted.allowed.empty() ? knob : wanted.allowed.knob();
  };
  standing found{
      .barred_from_reading = bar(read_, listed_admin || listed_writer || read_.allowed.includes(who)),
      .barred_from_writing = bar(write_, listed_writer),
      .administers = administrator_.allowed.empty() ? may_administer && super_user : listed_admin,
      .rules_jobs = may_administer && (super_user || administrator_.allowed.names(who))};
  if (found.barred_from_writing.empty()) found.barred_from_writing = found.barred_from_reading;
  return found;
}

}  // namespace troupe::actors::gateway
