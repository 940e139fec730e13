#include <fmt/format.h>

#include <optional>

#include "runtime/classad/expr.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/config/audit.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/config/templates.hpp"
#include "runtime/system/text.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

namespace {

/// Most getters refuse most values, which is slow, so the name's first letter picks one.
void read_knob(const config::settings& knobs, const std::string& name) {
  switch (to_lower(name.front())) {
    case 'b':
      knobs.boolean(name);
      break;
    case 'n':
      knobs.integer(name);
      break;
    case 'r':
      knobs.real(name);
      break;
    case 's':
      knobs.bytes(name);
      break;
    case 'e':
      knobs.expression(name);
      break;
    default:
      knobs.list(name);
  }
}

}  // namespace

/// `from_text` has sealed surroundings. The submit target tries includes, which the two languages share.
void try_config(std::string_view input) {
  const classad::work_allowance allowance(steps_for_an_input);
  std::optional<config::settings> knobs;
  if (!is_accepted([&] { knobs = config::settings::from_text(input, "SCHEDD"); })) return;
  is_accepted([&] { config::audit(*knobs); });
  for (const config::definition& each : knobs->definitions()) {
    require(knobs->definition_of(each.name).has_value(), "what is defined can be found", each.name);
    if (each.from_template.empty()) is_accepted([&] { read_knob(*knobs, each.name); });
  }
}

std::vector<std::string> config_seeds() {
  std::vector<std::string> seeds;
  for (const config::config_template& each : config::templates())
    seeds.push_back(fmt::format("use {} : {}(A, 2, c)\n", each.category, each.name));
  return seeds;
}

}  // namespace troupe::fuzz
