#include "actors/membership/joining.hpp"

#include <fmt/format.h>

#include <thread>

#include "actors/membership/identity_folder.hpp"
#include "actors/membership/join_code.hpp"
#include "actors/protocol/member_messages.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/config/joined.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/version.hpp"

namespace troupe::actors::membership {
namespace {

constexpr std::chrono::seconds step_patience{10};
constexpr std::chrono::milliseconds retry_pause{500};

net::pinned_answer ask_once(const join_code& code, const std::string& public_key) {
  const classad::ad body{{"protocol", join_protocol},     {"version", std::string(version())},
                         {"secret", code.secret},         {"public_key", public_key},
                         {"name", this_host().full_name}, {"time", net::system_time()}};
  auto answer = net::send_pinned(code.gateway, {.method = "POST", .path = "/v1/join", .body = to_json(body)},
                                 step_patience);
  if (answer.status / 100 == 2) return answer;
  const std::string cause = classad::parse_json_ad(answer.body).string("error").value_or(answer.body);
  if (answer.status == 503) throw net::unreachable(cause);
  throw input_error("the manager refused: " + one_line(cause));
}

/// Repeating is safe: the manager knows the key, and spends no other use on it.
net::pinned_answer ask_manager(const join_code& code, const std::string& public_key,
                               std::chrono::seconds patience) {
  const auto give_up = std::chrono::steady_clock::now() + patience;
  for (;; std::this_thread::sleep_for(retry_pause)) {
    try {
      return ask_once(code, public_key);
    } catch (const net::unreachable& error) {
      if (std::chrono::steady_clock::now() < give_up) continue;
      throw input_error(fmt::format(
          "the manager is unreachable ({}). It must be running, with port {} open to this machine",
          error.what(), code.gateway.port));
    }
  }
}

knob_values settings_from(const classad::ad& grant, const std::string& own_address) {
  knob_values settings;
  const classad::ad given = classad::nested_ad(grant, "settings");
  for (const auto& member : given)
    settings.emplace(member.name.text(), given.string(member.name).value_or(""));
  // Behind address translation, others cannot dial this node.
  if (grant.string("address") != own_address) settings["CCB_ADDRESS"] = settings["COLLECTOR_HOST"];
  return settings;
}

void trade_code(const std::filesystem::path& local_dir, const join_code& code,
                std::chrono::seconds patience) {
  const identity_folder folder(local_dir);
  const std::string key = folder.private_key();
  const net::pinned_answer answer = ask_manager(code, net::public_key_of(key), patience);
  const classad::ad grant = classad::parse_json_ad(answer.body);
  const net::credentials checked(key, grant.string("certificate").value_or(""), answer.authority_certificate);

  const auto revoked = split_list(grant.string("revoked").value_or(""));
  folder.keep_authority_certificate(checked.authority_certificate());
  folder.keep_revoked({revoked.begin(), revoked.end()});
  config::save_joined(local_dir, settings_from(grant, answer.own_address));
  folder.keep_certificate(checked.certificate());
}

}  // namespace

bool join(const std::filesystem::path& local_dir, std::string_view code, std::chrono::seconds patience) {
  const identity_folder folder(local_dir);
  try {
    const join_code parsed = parse_join_code(code);
    if (!folder.has_identity() && !folder.has_authority()) {
      trade_code(local_dir, parsed, patience);
      return true;
    }
    if (net::fingerprint_of(folder.load()->authority_certificate()).starts_with(parsed.gateway.fingerprint))
      return false;
    throw input_error(
        fmt::format("this node belongs to another pool than the code does. To leave it, remove {}",
                    folder.path().native()));
  } catch (const input_error& error) {
    throw input_error(fmt::format("cannot join: {}.", error.what()));
  }
}

}  // namespace troupe::actors::membership
