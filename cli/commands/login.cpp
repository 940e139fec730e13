#include "cli/client/login.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "net/certificate.hpp"
#include "runtime/config/lines.hpp"
#include "runtime/system/file.hpp"

namespace troupe::cli {

namespace {

login_code ask_for_code() {
  std::string text;
  if (::isatty(STDIN_FILENO) == 0) {
    text = config::plain_text(read_all(STDIN_FILENO, "standard input", 64 << 10), "standard input");
  } else if (const char* typed = ::getpass("Paste what 'troupe token --login' prints on the submit node: ")) {
    text = typed;
  }
  return login_code::read(text);
}

bool user_trusts(const net::remote_server& server, const std::string& fingerprint) {
  if (::isatty(STDIN_FILENO) == 0) return false;
  fmt::print(stderr, "{} is certified by an authority with the fingerprint\n  {}\nTrust it? [y/N] ",
             server.url(), fingerprint);
  std::string answer;
  std::getline(std::cin, answer);
  return iequals(trim(answer), "y") || iequals(trim(answer), "yes");
}

/// Settled before the token is sent.
std::string proven_authority(const net::remote_server& server, const std::string& expected) {
  std::string offered = net::offered_authority(server);
  if (offered.empty()) return offered;
  const std::string fingerprint = net::fingerprint_of(offered);
  if (fingerprint == expected || (expected.empty() && user_trusts(server, fingerprint))) return offered;
  if (expected.empty()) {
    throw input_error(fmt::format(
        "nothing vouches for {}. Give what 'troupe token --login' prints there, or its authority's "
        "certificate with --authority",
        server.url()));
  }
  throw input_error(fmt::format(
      "{} is not of the pool that made this code: its authority's fingerprint is {}. The token was not sent",
      server.url(), fingerprint));
}

int show_login(const config::settings& settings) {
  const auto saved = saved_login(settings);
  if (!saved) throw input_error("no login is in force. Give the gateway's URL, as in https://HOST:PORT");
  client gateway(*saved);
  write_output(fmt::format("Logged in to {} as {}.\n", saved->remote->url(), gateway.node().user));
  return 0;
}

int run_login(arguments words) {
  std::vector<std::string> urls;
  std::string authority_file;
  bool for_bridge = false;
  options("troupe login",
          "Makes the commands on this machine use a pool's gateway, as the user of the code or token on\n"
          "standard input. Without a URL, it tells where you are logged in.",
          "ssh submit.example.org troupe token --login | troupe login https://submit.example.org:9619")
      .positional("URL", "the gateway of a submit node", urls)
      .value("--authority", "FILE", "the certificate of the authority that vouches for it", authority_file)
      .flag("--bridge", "keep it only for jobs with grid_resource = troupe URL", for_bridge)
      .parse(words);
  const config::settings settings = config::settings::load();
  if (urls.empty()) return show_login(settings);
  if (urls.size() > 1) throw input_error("give one URL. The code or token goes on standard input");
  net::remote_server server = net::remote_server::at(urls.front());
  const login_code code = ask_for_code();
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (!authority_file.empty()) {
      server.authority = config::plain_text(read_file(authority_file), authority_file);
    } else if (server.secure) {
      server.authority = proven_authority(server, code.fingerprint);
    }
    server.token = code.token;
    // Not through `client`, whose errors speak of a login that is already in force.
    const classad::ad node = body_of(net::http_client(server).send({.path = "/v1/node"}));
    save_login(server, for_bridge ? bridge_login_file(server) : login_file());
    write_output(fmt::format("Logged in to {} as {}.\n", server.url(), required_string(node, "user")));
  } catch (const std::runtime_error& error) {
    throw input_error(fmt::format("cannot log in: {}", error.what()));
  }
  if (!for_bridge && has_own_node(settings))
    warn("this machine has a node of its own, which commands here go on using");
  return 0;
}

int run_logout(arguments words) {
  options("troupe logout", "Ends the login of 'troupe login', and revokes its token.", "troupe logout")
      .parse(words);
  if (!std::filesystem::exists(login_file())) {
    write_output("You are not logged in.\n");
    return 0;
  }
  try {
    const net::remote_server server = read_login();
    std::signal(SIGPIPE, SIG_IGN);
    const net::response answer = net::http_client(server).send({.method = "POST", .path = "/v1/sign-out"});
    if (answer.status != 401) body_of(answer);
  } catch (const std::runtime_error& error) {
    warn(fmt::format("the token was not revoked: {}", error.what()));
  }
  std::filesystem::remove(login_file());
  write_output("Logged out.\n");
  return 0;
}

const registration login_command({"login", "", "Use a pool from another machine", run_login});
const registration logout_command({"logout", "", "End the use of a pool from another machine", run_logout});

}  // namespace

}  // namespace troupe::cli
