#include "runtime/config/security.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace troupe::config {

namespace {

using verdict_kind = security_verdict::kind;

constexpr std::string_view about_nodes =
    "Only nodes with a certificate take part: 'troupe invite --roles' gives one, and 'troupe nodes --revoke' "
    "ends it";
constexpr std::string_view about_people =
    "People are known by their account on the Unix socket (FS) or by 'troupe token' (IDTOKENS)";

security_verdict refuse_for(std::string_view equivalent) {
  return {verdict_kind::refused,
          fmt::format("is not supported, and ignoring it would change who has access. {}", equivalent)};
}

security_verdict ignore_for(std::string_view equivalent) {
  return {verdict_kind::ignored, fmt::format("has no effect in Troupe. {}", equivalent)};
}

/// Whether a list admits daemons under their usual name from anywhere.
bool admits_any_daemon(std::string_view value, const settings& configured) {
  const std::string own = configured.expand("$(USERNAME)");
  return std::ranges::any_of(split_list(value), [&](std::string_view entry) {
    if (entry.ends_with("/*")) entry.remove_suffix(2);
    if (entry.find('/') != std::string_view::npos) return false;
    const auto at = entry.find('@');
    return entry == "*" ||
           (at != std::string_view::npos && is_among(entry.substr(0, at), "[*] condor condor_pool " + own));
  });
}

/// `level` is what follows ALLOW_ or DENY_; `role` is the prefix before a dot, if there is one.
security_verdict judge_list(const definition& set, std::string_view role, std::string_view verb,
                            std::string_view level, std::string_view value, const settings& configured) {
  const bool allows = iequals(verb, "ALLOW");
  if (is_among(level, "READ WRITE ADMINISTRATOR READ_* WRITE_* ADMINISTRATOR_*")) {
    const std::string base = fmt::format("{}_{}", to_upper(verb), to_upper(level.substr(0, level.find('_'))));
    const bool for_one_role = level.find('_') != std::string_view::npos;
    const bool is_read_by_gateway = (role.empty() || is_among(role, "MASTER SCHEDD")) &&
                                    (!for_one_role || (role.empty() && is_among(level, "*_MASTER *_SCHEDD")));
    if (is_read_by_gateway || (allows && value == "*") || value == configured.string(base)) return {};
    return refuse_for(fmt::format("Use {0} for the whole node, or {0}_SCHEDD for its queue", base));
  }
  if (is_among(level, "DAEMON* NEGOTIATOR* ADVERTISE_* CLIENT*")) {
    if (allows && admits_any_daemon(value, configured)) return {};
    if (set.from_template.empty()) return refuse_for(about_nodes);
    return {verdict_kind::ignored, fmt::format("does not restrict the links between nodes. {}", about_nodes)};
  }
  // CONFIG and OWNER guard commands that Troupe does not have.
  if (!allows && !is_among(level, "CONFIG* OWNER*"))
    return refuse_for("Use DENY_READ, DENY_WRITE or DENY_ADMINISTRATOR");
  return allows ? ignore_for("Its lists are READ, WRITE and ADMINISTRATOR") : security_verdict{};
}

security_verdict judge_sec(std::string_view role, std::string_view name, std::string_view value) {
  const std::string levels = "SEC_DEFAULT_ SEC_READ_ SEC_WRITE_ SEC_ADMINISTRATOR_";
  const auto is_for_people = [&](const std::string& level) { return istarts_with(name, level); };
  if (is_among(name, "SEC_*_AUTHENTICATION_METHODS*") &&
      std::ranges::any_of(split_list(levels), is_for_people)) {
    if (!admits_method(value, "FS CLAIMTOBE")) return refuse_for(about_people);
    const bool is_read_by_gateway =
        is_among(name, "*_METHODS") && (role.empty() || is_among(role, "MASTER SCHEDD"));
    if (is_read_by_gateway || is_among(role, "TOOL SUBMIT") || admits_method(value, "*TOKEN *TOKENS"))
      return {};
    return refuse_for("Set the methods for the whole node");
  }
  if (is_among(name, "SEC_*_AUTHENTICATION SEC_*_ENCRYPTION SEC_*_INTEGRITY SEC_*_NEGOTIATION")) {
    if (!iequals(value, "NEVER")) return {};
    return ignore_for("Every caller is known, and all that leaves a machine is under TLS");
  }
  if (is_among(name, "SEC_ISSUED_TOKEN_EXPIRATION") && (role.empty() || iequals(role, "MASTER"))) return {};
  if (is_among(name, "SEC_ISSUED_TOKEN_EXPIRATION")) return refuse_for("Set it for the whole node");
  if (is_among(name, "SEC_TOKEN_REVOCATION_EXPR SEC_TOKEN_BLACKLIST_EXPR"))
    return refuse_for("Use 'troupe token --revoke'");
  if (is_among(name, "SEC_ENABLE_TOKEN_FETCH") && !iequals(value, "true"))
    return refuse_for("SEC_DEFAULT_AUTHENTICATION_METHODS = FS turns tokens off");
  return ignore_for(
      "Nodes use TLS under the pool's own authority, and people their account or 'troupe token'");
}

}  // namespace

bool is_among(std::string_view name, std::string_view patterns) {
  return std::ranges::any_of(split_list(patterns), [text = std::string(name)](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
  });
}

bool admits_method(std::string_view methods, std::string_view wanted) {
  // A list that extends HTCondor's default starts with a comma here.
  return methods.empty() || methods.starts_with(',') ||
         std::ranges::any_of(split_list(methods), [&](const auto& each) { return is_among(each, wanted); });
}

bool is_security_knob(std::string_view name) {
  return is_among(
      name,
      "SEC_* DENY_* HOSTALLOW_* HOSTDENY_* ALLOW_READ* ALLOW_WRITE* ALLOW_ADMINISTRATOR* ALLOW_DAEMON* "
      "ALLOW_NEGOTIATOR* ALLOW_ADVERTISE_* ALLOW_CLIENT* ALLOW_CONFIG* ALLOW_OWNER*");
}

security_verdict judge_security_knob(const definition& set, std::string_view value,
                                     const settings& configured) {
  const std::string_view whole = set.name;
  const auto dot = whole.rfind('.');
  const std::string_view role = dot == std::string_view::npos ? "" : whole.substr(0, dot);
  const std::string_view name = whole.substr(dot + 1);
  if (istarts_with(name, "SEC_")) return judge_sec(role, name, value);
  if (istarts_with(name, "HOST")) {
    if (istarts_with(name, "HOSTALLOW") && value == "*") return ignore_for("Use the name without HOST");
    return refuse_for(fmt::format("Its name is now {}", to_upper(name.substr(4))));
  }
  const auto split = name.find('_');
  return judge_list(set, role, name.substr(0, split), name.substr(split + 1), value, configured);
}

}  // namespace troupe::config
