// What only some machines have. Each check is silent where there is none.

#include <fmt/format.h>

#include <chrono>

#include "cli/client/login.hpp"
#include "cli/client/reply.hpp"
#include "cli/doctor/checks.hpp"
#include "net/certificate.hpp"
#include "net/credentials.hpp"
#include "net/site_certificate.hpp"
#include "runtime/system/file.hpp"
#include "store/postgres.hpp"

namespace troupe::cli::doctor {

void check_gateway_certificate(const patient& node, findings& found) {
  const std::string chain = node.knobs.string("GATEWAY_CERTIFICATE_FILE");
  const std::string key = node.knobs.string("GATEWAY_KEY_FILE");
  if (chain.empty() && key.empty()) return;
  if (chain.empty() || key.empty() || node.knobs.personal()) {
    return found.problem("GATEWAY_CERTIFICATE_FILE and GATEWAY_KEY_FILE go together, on a configured node",
                         "Set both, or neither.");
  }
  // The key is for the node's account alone.
  if (node.is_ours) static_cast<void>(net::site_certificate(chain, key));
  const std::int64_t expires = net::member_in(read_file(chain)).expires;
  const std::chrono::seconds left(expires - net::system_time());
  const char* renew = "Put a new one in its place, and run 'troupe reconfig'; jobs run on.";
  if (left.count() <= 0)
    return found.problem(fmt::format("{} expired on {}", chain, utc_text(expires)), renew);
  const std::string until = fmt::format("{} lasts until {}", chain, utc_text(expires));
  if (left < std::chrono::weeks(2)) return found.warning(until, renew);
  found.ok(until);
}

void check_mirror(const patient& node, findings& found) {
  constexpr const char* knob = "MIRROR_DATABASE_URL";
  const config::settings server = node.knobs.for_subsystem("SCHEDD");
  if (!server.defined(knob) || !node.roles.contains(actors::role::schedd) || !node.is_ours) return;
  store::postgres database(store::postgres_url(server.string(knob), knob), std::chrono::seconds(10));
  const auto facts = database.query("select current_user, current_database(), pg_is_in_recovery()").at(0);
  if (facts.at(2) == "t") {
    return found.problem(fmt::format("the database {} is a standby, which cannot be written", facts[1]),
                         fmt::format("Name the primary in {}.", knob));
  }
  found.ok(fmt::format("the database {} admits {}", facts[1], facts[0]));
}

void check_login(const patient& node, findings& found) {
  const std::optional<endpoint> login = saved_login(node.knobs);
  if (!login) return;
  check_secret(login_file(), found);
  const net::server_place place = login->place();
  const std::string user = required_string(ask_gateway(place, "/v1/node"), "user");
  found.ok(fmt::format("commands go to {}, as {}", net::to_string(place), user));
}

}  // namespace troupe::cli::doctor
