#include "cli/client/login.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/classad/json.hpp"
#include "runtime/config/joined.hpp"
#include "runtime/system/file.hpp"

namespace troupe::cli {

std::filesystem::path login_file() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (const auto folder = folder_in("XDG_CONFIG_HOME"); folder.is_absolute())
    return folder / "troupe/login.json";
  if (const auto home = folder_in("HOME"); home.is_absolute()) return home / ".config/troupe/login.json";
  return {};
}

std::filesystem::path bridge_login_file(const net::remote_server& server) {
  std::filesystem::path file = login_file();
  if (!file.empty()) file.replace_filename(fmt::format("bridge-{}-{}.json", server.host, server.port));
  return file;
}

bool has_own_node(const config::settings& settings) {
  const std::filesystem::path local_dir = settings.string("LOCAL_DIR");
  std::error_code hidden;
  return (!settings.personal() || std::filesystem::exists(config::joined_file(local_dir), hidden)) &&
         std::filesystem::exists(local_dir / "node.lock", hidden);
}

login_code login_code::read(std::string_view text) {
  text = trim(text);
  const auto colon = text.find(':');
  const std::string_view token = text.substr(colon + 1);
  if (std::ranges::count(token, '.') != 2 || token.find_first_of(" \t\r\n") != std::string_view::npos)
    throw input_error("standard input must hold what 'troupe token --login' prints on the submit node");
  return {to_lower(colon == std::string_view::npos ? "" : text.substr(0, colon)), std::string(token)};
}

std::optional<endpoint> saved_login(const config::settings& settings) {
  std::error_code hidden;
  if (!std::filesystem::exists(login_file(), hidden) || has_own_node(settings)) return std::nullopt;
  return endpoint{.remote = read_login()};
}

net::remote_server read_login(const std::filesystem::path& file) {
  try {
    const classad::ad saved = classad::parse_json_ad(read_file(file));
    auto server = net::remote_server::at(saved.string("url").value_or(""));
    server.authority = saved.string("authority").value_or("");
    server.token = saved.string("token").value_or("");
    return server;
  } catch (const input_error& error) {
    throw input_error(fmt::format("{} is damaged: {}. Run 'troupe login' again, or 'troupe logout'.",
                                  file.native(), error.what()));
  }
}

void save_login(const net::remote_server& server, const std::filesystem::path& file) {
  if (file.empty()) throw input_error("a login needs a folder: set HOME or XDG_CONFIG_HOME");
  std::filesystem::create_directories(file.parent_path());
  const classad::ad saved{{"url", server.url()}, {"authority", server.authority}, {"token", server.token}};
  replace_file(file, to_json(saved, classad::json_layout::indented) + '\n', 0600);
}

}  // namespace troupe::cli
