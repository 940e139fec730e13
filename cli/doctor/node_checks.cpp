// The configuration, and the node that runs from it.

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "actors/membership/role_names.hpp"
#include "actors/node/restart_check.hpp"
#include "cli/client/reply.hpp"
#include "cli/doctor/checks.hpp"
#include "net/client.hpp"
#include "net/sockets.hpp"
#include "runtime/config/audit.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/version.hpp"

namespace troupe::cli::doctor {

patient::patient() : knobs(config::settings::load("MASTER")), local_dir(knobs.string("LOCAL_DIR")) {
  try {
    roles = actors::membership::parse_roles(knobs.string("DAEMON_LIST"));
  } catch (const input_error& fault) {
    knobs.reject("DAEMON_LIST", fault.what());
  }
  struct stat lock {};
  if (::stat((local_dir / "node.lock").c_str(), &lock) == 0) is_ours = lock.st_uid == ::geteuid();
  try {
    is_running = static_cast<bool>(net::connect_unix(local_dir / "gateway.sock"));
  } catch (const std::system_error&) {
    is_running = false;  // The check of the folders says why it cannot be reached.
  }
}

classad::ad ask_gateway(const net::server_place& place, const std::string& path) {
  // A client waits for as long as the node lives, and this one may be here because the node hangs.
  constexpr std::chrono::seconds patience{20};
  std::packaged_task<net::response()> request(
      [place, path] { return net::http_client(place).send({.path = path}); });
  auto answer = request.get_future();
  std::thread asking(std::move(request));
  if (answer.wait_for(patience) != std::future_status::ready) {
    asking.detach();
    throw std::runtime_error(fmt::format("the node did not answer {} in {} s", path, patience.count()));
  }
  asking.join();
  return body_of(answer.get());
}

void check_knobs(const patient& node, findings& found) {
  const config::audit_report report = config::audit(node.knobs);
  for (const config::unsupported_knob& knob : report.refused)
    found.problem(knob.message, "Remove the setting; a node does not start with it.");
  for (const config::unsupported_knob& knob : report.ignored)
    found.warning(knob.message, "Correct or remove the setting.");
  for (const std::string& text : node.knobs.warnings()) found.warning(text, "Do as the configuration says.");

  actors::node::rehearse_start(node.knobs);

  const std::vector<std::string>& files = node.knobs.files();
  if (node.knobs.personal()) return found.ok("none, so this is a personal pool");
  found.ok(fmt::format("the roles {}, from {}", node.knobs.string("DAEMON_LIST"),
                       files.empty() ? "no file" : fmt::to_string(fmt::join(files, ", "))));
}

void check_node(const patient& node, findings& found) {
  if (!node.is_running) {
    if (node.knobs.personal()) return found.ok("not running; the first command that needs it starts it");
    return found.warning("not running", "Start it with 'systemctl enable --now troupe', or 'troupe node'.");
  }
  const classad::ad facts = node.ask("/v1/node");
  const std::string release = required_string(facts, "version");
  found.ok(fmt::format("{} answers as process {}", required_string(facts, "name"),
                       required_integer(facts, "pid")));
  if (release != version()) {
    found.warning(fmt::format("it runs release {}, and this program is {}", release, version()),
                  "Run 'troupe restart'; jobs run on.");
  }
}

}  // namespace troupe::cli::doctor
