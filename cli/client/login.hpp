#pragma once

#include <filesystem>
#include <optional>

#include "cli/client/client.hpp"
#include "net/remote_server.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::cli {

/// `troupe/login.json` under XDG_CONFIG_HOME or ~/.config. Empty if there is no home.
std::filesystem::path login_file();

/// Whether a configured node has its socket on this machine. A login then does not count, so that one home
/// folder can serve a workstation and a submit node.
bool has_own_node(const config::settings& settings);

/// The gateway of `troupe login`, if that counts here. Throws input_error for a damaged file.
std::optional<endpoint> saved_login(const config::settings& settings);

/// Readable by this user alone.
void save_login(const net::remote_server& server);

}  // namespace troupe::cli
