#include "actors/bridge/bridge_settings.hpp"

#include <algorithm>
#include <cstdlib>

namespace troupe::actors::bridge {

namespace {

duration seconds_in(const config::settings& knobs, std::string_view knob, std::int64_t lowest) {
  return std::chrono::seconds(knobs.integer(knob, lowest, 1'000'000));
}

}  // namespace

bridge_settings::bridge_settings(const config::settings& knobs, bool serves_many_users)
    : shortest_probe(seconds_in(knobs, "BRIDGE_MIN_PROBE_INTERVAL", 1)),
      longest_probe(seconds_in(knobs, "GRIDMANAGER_JOB_PROBE_INTERVAL", 1)),
      longest_back_off(seconds_in(knobs, "GRIDMANAGER_RESOURCE_PROBE_INTERVAL", 1)),
      vanish_timeout(seconds_in(knobs, "BRIDGE_VANISH_TIMEOUT", 0)),
      execute_folder(knobs.string("EXECUTE")) {
  shortest_probe = std::min(shortest_probe, longest_probe);
  std::vector<std::string> passed = knobs.list("BRIDGE_ENVIRONMENT");
  if (!serves_many_users) passed.insert(passed.end(), {"HOME", "XDG_CONFIG_HOME"});
  for (const std::string& name : passed) {
    if (name.find('=') != std::string::npos) {
      environment.push_back(name);
    } else if (const char* value = std::getenv(name.c_str())) {
      environment.push_back(name + '=' + value);
    }
  }
}

}  // namespace troupe::actors::bridge
