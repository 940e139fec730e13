#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "cli/client/client.hpp"
#include "net/remote_server.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::cli {

/// `troupe/login.json` under XDG_CONFIG_HOME or ~/.config. Empty if there is no home.
std::filesystem::path login_file();

/// Where `troupe login --bridge` keeps the login for grid jobs that go to `server`. Empty if there is no
/// home.
std::filesystem::path bridge_login_file(const net::remote_server& server);

/// Whether a configured node lives on this machine, running or not. A login then does not count, so that one
/// home folder can serve a workstation and a submit node.
bool has_own_node(const config::settings& settings);

/// What `troupe token --login` prints and `troupe login` reads: "FINGERPRINT:TOKEN", or a token alone.
struct login_code {
  /// Of the pool's authority.
  std::string fingerprint;
  std::string token;

  /// Throws input_error.
  static login_code read(std::string_view text);
  std::string text() const { return fingerprint.empty() ? token : fingerprint + ':' + token; }
};

/// Throws input_error if the file is damaged.
net::remote_server read_login(const std::filesystem::path& file = login_file());

/// The gateway of `troupe login`, if that counts here. Throws input_error for a damaged file.
std::optional<endpoint> saved_login(const config::settings& settings);

/// Readable by this user alone.
void save_login(const net::remote_server& server, const std::filesystem::path& file = login_file());

}  // namespace troupe::cli
